-- For each key, the checks, the write and the release are one step, so nothing can come between them.
local channel = ARGV[1]
local now_ms = math.floor(now / 1000)

-- Without a message it is not fenced: it replaces even a newer entry, and tells nobody.
local function write_key(before, upload_key, stamp, entry, expires_at, token, message)
  open_key(before)
  if token ~= '' and holder ~= token then
    return {'LEASE_LOST', invalidated, marked}
  end

  local fenced = message ~= ''
  local replaced = fenced and stored_stamp() or 0
  local verdict = replaced > stamp and 'OUTDATED' or fence and stamp > fence and 'STORED' or 'INVALIDATED'
  if verdict == 'STORED' and not set_entry(entry, upload_key, expires_at) then
    -- Its upload has failed. As for a newer entry, the writer is to look at what is there.
    verdict = 'OUTDATED'
  elseif verdict == 'STORED' and now_ms + redis.call('PTTL', fence_key) < tonumber(expires_at) then
    redis.call('PEXPIREAT', fence_key, expires_at)
  elseif verdict == 'INVALIDATED' and fenced then
    set_entry(entry, upload_key, whole(math.min(tonumber(expires_at), now_ms + LINGER)))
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

-- The keys of the uploads come after all the others.
local answers, last_upload = {}, (#ARGV - 1) / 5 * KEYS_EACH
for at = 1, #ARGV - 1, 5 do
  local is_uploaded = ARGV[at + 2] == 'uploaded'
  last_upload = last_upload + (is_uploaded and 1 or 0)
  answers[#answers + 1] = write_key(#answers, KEYS[last_upload], tonumber(ARGV[at + 1]), unpack(ARGV, at + 2, at + 5))
  if is_uploaded then
    redis.call('UNLINK', KEYS[last_upload])
  end
end
return answers
