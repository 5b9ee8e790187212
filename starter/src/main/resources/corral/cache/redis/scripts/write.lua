-- The checks, the write and the release are one step, so nothing can come between them.
local stamp, entry, expires_at, token = tonumber(ARGV[1]), ARGV[2], tonumber(ARGV[3]), ARGV[4]
local channel, message, fenced = ARGV[5], ARGV[6], ARGV[7] == 'true'

if token ~= '' and holder ~= token then
  return {'LEASE_LOST', invalidated, marked}
end

local replaced = fenced and stored_stamp() or 0
local verdict = replaced > stamp and 'OUTDATED' or fence and stamp > fence and 'STORED' or 'INVALIDATED'
local now_ms = math.floor(now / 1000)
if verdict == 'STORED' then
  redis.call('SET', entry_key, entry, 'PXAT', whole(expires_at))
  if now_ms + redis.call('PTTL', fence_key) < expires_at then
    redis.call('PEXPIREAT', fence_key, whole(expires_at))
  end
elseif verdict == 'INVALIDATED' and fenced then
  redis.call('SET', entry_key, entry, 'PXAT', whole(math.min(expires_at, now_ms + LINGER)))
end
if token ~= '' then
  redis.call('DEL', lease_key)
end
-- Only instances that wait for this result, or may hold a copy of the one before it, need to hear of it.
if fenced and (awaited or replaced > invalidated) then
  redis.pcall('PUBLISH', channel, message)
end
return {verdict, invalidated, marked}
