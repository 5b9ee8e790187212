-- Renews, frees or fails the lease, but only for its holder: one that ran late must not touch its successor's.
local token, state, ttl, channel, key = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

local lease = redis.pcall('GET', KEYS[1])
if type(lease) ~= 'string' or lease:match('^%S+') ~= token then
  return {}
end
if ttl == '0' then
  redis.call('DEL', KEYS[1])
elseif state == 'failed' then
  redis.call('SET', KEYS[1], 'failed', 'PX', ttl)
else
  local rest = lease:sub(#token + 1):gsub('^ queueing', '')
  redis.call('SET', KEYS[1], token .. (state == 'queueing' and ' queueing' or '') .. rest, 'PX', ttl)
end

-- Instances that wait for this lease can now take it, or fail with it. No entry has the stamp 1, so they look again.
local is_news = ttl == '0' or state == 'failed' or (state == 'queueing' and not lease:find(' queueing', 1, true))
if is_news and lease:sub(-8) == ' awaited' then
  redis.pcall('PUBLISH', channel, 'stored:1 ' .. key)
end
return {}
