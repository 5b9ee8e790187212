-- For each key, the checks, the write and the release are one step, so nothing can come between them.
local channel = ARGV[1]
local now_ms = math.floor(now / 1000)

-- Without a message it is not fenced: it replaces even a newer entry, and tells nobody.
local function write_key(before, stamp, entry, expires_at, token, message)
  open_key(before)
  if token ~= '' and holder ~= token then
    return {'LEASE_LOST', invalidated, marked}
  end

  local fenced = message ~= ''
  local replaced = fenced and stored_stamp() or 0
  local verdict = replaced > stamp and 'OUTDATED' or fence and stamp > fence and 'STORED' or 'INVALIDATED'
  if verdict == 'STORED' then
    redis.call('SET', entry_key, entry, 'PXAT', expires_at)
    if now_ms + redis.call('PTTL', fence_key) < tonumber(expires_at) then
      redis.call('PEXPIREAT', fence_key, expires_at)
    end
  elseif verdict == 'INVALIDATED' and fenced then
    redis.call('SET', entry_key, entry, 'PXAT', whole(math.min(tonumber(expires_at), now_ms + LINGER)))
  end
  if token ~= '' then
    redis.call('DEL', lease_key)
  end

  -- Only instances that wait for this result, or may hold a copy of the one before it, need to hear of it.
  if fenced and (awaited or replaced > invalidated) then
    redis.pcall('PUBLISH', channel, message)
  end
  return {verdict, invalidated, marked}
end

local answers = {}
for at = 1, #ARGV - 1, 5 do
  answers[#answers + 1] = write_key(#answers, tonumber(ARGV[at + 1]), unpack(ARGV, at + 2, at + 5))
end
return answers
