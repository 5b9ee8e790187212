-- The fence: the checks, the write and the release are one step, so nothing can come between them.
local stamp, body, keep_for, token, channel, key = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]

local function store(expires_at)
  redis.call('SET', entry_key, '2 ' .. ARGV[1] .. body, 'PXAT', whole(expires_at))
end

local verdict = stamp > invalidated and 'STORED' or 'INVALIDATED'
if token == '' then
  if verdict == 'STORED' then
    store(stamp / 1000 + keep_for)
  end
elseif holder ~= token then
  verdict = 'LEASE_LOST'
else
  local replaced = stored_stamp()
  if replaced > stamp then
    verdict = 'OUTDATED'
  else
    store(math.min(stamp / 1000 + keep_for, verdict == 'STORED' and math.huge or now / 1000 + LINGER))
  end
  redis.call('DEL', lease_key)
  -- Only instances that wait for this result, or may hold a copy of the one before it, need to hear of it.
  if awaited or replaced > invalidated then
    redis.pcall('PUBLISH', channel, 'stored:' .. ARGV[1] .. ' ' .. key)
  end
end
return {verdict, invalidated, marked}
