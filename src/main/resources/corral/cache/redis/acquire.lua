-- SET NX with an owner token, which also says why it did not win.
local token, ttl = ARGV[1], ARGV[2]

-- Every real lease expires. One that does not would block the key for ever.
if redis.call('PTTL', KEYS[2]) == -1 then
  redis.call('DEL', KEYS[2])
end
if redis.call('SET', KEYS[2], token, 'NX', 'PX', ttl) then
  return 'GRANTED'
end
local holder = redis.pcall('GET', KEYS[2])
if holder == token then
  return 'GRANTED'
end
return holder == 'failed' and 'FAILED' or 'TAKEN'
