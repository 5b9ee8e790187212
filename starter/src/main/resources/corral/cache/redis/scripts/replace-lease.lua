-- Renews, frees or fails the lease, but only for its holder: one that ran late must not touch its successor's.
local token, state, ttl, channel, message = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local lease_key, fence_key, fence_life = KEYS[2], KEYS[3], tonumber(ARGV[6])

local lease = redis.pcall('GET', lease_key)
if type(lease) ~= 'string' or lease:match('^%S+') ~= token then
  return {}
end
if ttl == '0' then
  redis.call('DEL', lease_key)
elseif state == 'failed' then
  redis.call('SET', lease_key, 'failed', 'PX', ttl)
else
  local rest = lease:sub(#token + 1):gsub('^ queueing', '')
  redis.call('SET', lease_key, token .. (state == 'queueing' and ' queueing' or '') .. rest, 'PX', ttl)
  if redis.call('PTTL', fence_key) < fence_life then
    redis.call('PEXPIRE', fence_key, fence_life)
  end
end

-- Instances that wait for this lease can now take it, or fail with it.
local is_news = ttl == '0' or state == 'failed' or (state == 'queueing' and not lease:find(' queueing', 1, true))
if is_news and lease:sub(-8) == ' awaited' then
  redis.pcall('PUBLISH', channel, message)
end
return {}
