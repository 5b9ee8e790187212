-- Records an invalidation or a refresh mark for every key: one time, which each instance compares with its stamps.
local marks_key, field, channel, message, remember_for = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]

local time = redis.call('TIME')
local previous = tonumber(redis.call('HGET', marks_key, field)) or 0
local at = math.max(time[1] * 1000000 + time[2], previous + 2)

redis.call('HSET', marks_key, field, string.format('%.0f', at))
if redis.call('PTTL', marks_key) < tonumber(remember_for) then
  redis.call('PEXPIRE', marks_key, remember_for)
end
local published = redis.pcall('PUBLISH', channel, message .. string.format('%.0f', at))
return {at, previous, type(published) == 'table' and published.err or ''}
