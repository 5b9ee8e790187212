-- Adds one key's change to the cache's log, for instances that miss the message. Returns its place there, and
-- the longest that any instance's entries live.
local function append(log_key, marks_key, message, remember_for)
  local id = redis.call('XADD', log_key, 'MAXLEN', '~', 100000, '*', 'm', message)
  if redis.call('PTTL', log_key) < 0 then
    redis.call('PEXPIRE', log_key, remember_for)
  end
  return id, tonumber(redis.call('HGET', marks_key, 'life')) or 0
end
