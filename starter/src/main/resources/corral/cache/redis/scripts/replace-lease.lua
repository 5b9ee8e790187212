-- Renews, frees or fails each lease, but only for its holder: one that ran late must not touch its successor's.
local ttl, channel, fence_life = ARGV[1], ARGV[2], tonumber(ARGV[3])

local function replace(lease_key, fence_key, token, state, message)
  local lease = redis.pcall('GET', lease_key)
  if type(lease) ~= 'string' or lease:match('^%S+') ~= token then
    return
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
end

-- The keys are in the order of key.lua.
for before = 0, #KEYS / 5 - 1 do
  replace(KEYS[before * 5 + 2], KEYS[before * 5 + 3], unpack(ARGV, before * 3 + 4, before * 3 + 6))
end
return {}
