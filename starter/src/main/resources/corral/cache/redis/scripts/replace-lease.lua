-- Renews, frees or fails the lease, but only for its holder: one that ran late must not touch its successor's.
local token, replacement, ttl = ARGV[1], ARGV[2], ARGV[3]

local lease = redis.pcall('GET', KEYS[1])
if type(lease) ~= 'string' or lease:match('^%S+') ~= token then
  return {}
end
if ttl == '0' then
  redis.call('DEL', KEYS[1])
else
  redis.call('SET', KEYS[1], replacement == token and lease or replacement, 'PX', ttl)
end
return {}
