-- The fence: the checks and the write are one step, so nothing can come between them.
local entry, stamp, expires_at, token, channel, key = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4], ARGV[5], ARGV[6]

local invalidated = tonumber(redis.pcall('GET', KEYS[3])) or 0
if stamp <= invalidated then
  return 'invalidated'
end
if token ~= '' and redis.pcall('GET', KEYS[2]) ~= token then
  return 'lease lost'
end
redis.call('SET', KEYS[1], entry)
redis.call('PEXPIREAT', KEYS[1], expires_at)
if token ~= '' then
  redis.pcall('PUBLISH', channel, string.format('%.0f ', invalidated) .. key)
end
return 'stored'
