-- Renews, marks or frees the lease, but only for its holder: one that ran late must not touch its successor's.
local token, replacement, ttl = ARGV[1], ARGV[2], ARGV[3]

if redis.pcall('GET', KEYS[2]) ~= token then
  return 'lost'
end
if replacement == '' then
  redis.call('DEL', KEYS[2])
else
  redis.call('SET', KEYS[2], replacement, 'PX', ttl)
end
return 'done'
