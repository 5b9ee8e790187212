-- The fence: the checks, the write and the release are one step, so nothing can come between them.
local stamp, entry, expires_at, token, channel, key = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]
local fenced = ARGV[7] == 'true'

if token ~= '' and holder ~= token then
  return {'LEASE_LOST', invalidated, marked}
end

local replaced = fenced and stored_stamp() or 0
local verdict = replaced > stamp and 'OUTDATED' or stamp > invalidated and 'STORED' or 'INVALIDATED'
if verdict == 'STORED' then
  redis.call('SET', entry_key, entry, 'PXAT', expires_at)
elseif verdict == 'INVALIDATED' and fenced then
  redis.call('SET', entry_key, entry, 'PXAT', math.min(expires_at, math.floor(now / 1000) + LINGER))
end
if token ~= '' then
  redis.call('DEL', lease_key)
end
-- Only instances that wait for this result, or may hold a copy of the one before it, need to hear of it.
if fenced and (awaited or replaced > invalidated) then
  redis.pcall('PUBLISH', channel, 'stored:' .. ARGV[1] .. ' ' .. key)
end
return {verdict, invalidated, marked}
