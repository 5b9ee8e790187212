-- An entry that expires when idle has been read. It gets its full time again, unless it has been replaced or evicted.
local stamp, idle = tonumber(ARGV[1]), ARGV[2]

open_key(0)
if fence and stamp > fence and stored_stamp() == stamp then
  redis.call('PEXPIRE', entry_key, idle)
  if redis.call('PTTL', fence_key) < tonumber(idle) then
    redis.call('PEXPIRE', fence_key, idle)
  end
end
return {}
