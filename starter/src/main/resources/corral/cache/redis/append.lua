-- Adds one key's change to the cache's log, for instances that miss the message.
local log_key, message, max_length, remember_for = KEYS[1], ARGV[1], ARGV[2], ARGV[3]

local id = redis.call('XADD', log_key, 'MAXLEN', '~', max_length, '*', 'm', message)
if redis.call('PTTL', log_key) < 0 then
  redis.call('PEXPIRE', log_key, remember_for)
end
return {id}
