-- The fence: the checks, the write and the release are one step, so nothing can come between them.
local stamp, entry, expires_at, token, channel, key = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]

local verdict = stamp > invalidated and 'STORED' or 'INVALIDATED'
if token == '' then
  if verdict == 'STORED' then
    redis.call('SET', entry_key, entry, 'PXAT', expires_at)
  end
elseif holder ~= token then
  verdict = 'LEASE_LOST'
else
  local replaced = stored_stamp()
  if replaced > stamp then
    verdict = 'OUTDATED'
  else
    if verdict == 'INVALIDATED' then
      expires_at = math.min(expires_at, math.floor(now / 1000) + LINGER)
    end
    redis.call('SET', entry_key, entry, 'PXAT', expires_at)
  end
  redis.call('DEL', lease_key)
  -- Only instances that wait for this result, or may hold a copy of the one before it, need to hear of it.
  if awaited or replaced > invalidated then
    redis.pcall('PUBLISH', channel, 'stored:' .. ARGV[1] .. ' ' .. key)
  end
end
return {verdict, invalidated, marked}
