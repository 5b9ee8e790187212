-- Returns the entry unless the caller knows its stamp. With a token, a caller who gets no entry tries for the lease.
local known, lingering_after, token, ttl = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3], ARGV[4]
local may_queue, takes_over, my_channel = ARGV[5] == 'true', ARGV[6] == 'true', ARGV[7]
local fence_life, log_key = tonumber(ARGV[8]), KEYS[6]

-- Nil if there is no channel, or Redis will not tell.
local function listeners(channel)
  return channel and channel ~= '' and redis.pcall('PUBSUB', 'NUMSUB', channel)[2] or nil
end

-- A holder that was killed has lost its connections. And a lease that never expires is not one of ours.
local function is_abandoned()
  return redis.call('PTTL', lease_key) == -1 or listeners(lease:match(' @(%S+)')) == 0
end

local stamp = known >= 0 and stored_stamp() or 0
local wanted = stamp ~= known and (stamp > lingering_after or (fence and stamp > fence))
local entry = wanted and redis.call('GET', entry_key) or ''

-- A holder says "queueing" while its load may be waiting for a database connection. A caller who has one may take over.
local who = holder and lease:find(' queueing', 1, true) and 'QUEUEING' or 'ANOTHER'
if token == '' then
  who = holder and holder ~= 'failed' and who or 'NOBODY'
elseif entry ~= '' then
  who = 'NOBODY'
elseif not holder or holder == token or (takes_over and who == 'QUEUEING') or is_abandoned() then
  local mine = may_queue and token .. ' queueing' or token
  -- The channel is named only if this server sees us on it. Otherwise we would pass for dead.
  redis.call('SET', lease_key, listeners(my_channel) == 1 and mine .. ' @' .. my_channel or mine, 'PX', ttl)
  who = 'US'
elseif holder == 'failed' then
  who = 'FAILED'
elseif not awaited then
  redis.pcall('SET', lease_key, lease .. ' awaited', 'KEEPTTL')
end

-- A caller who goes on to load needs a fence that is still there when its result comes.
local fence_time = fence or math.max(now - 1, invalidated)
if fence_life > 0 and (not fence or who == 'US' or (token == '' and entry == '')) then
  set_fence(fence_time, fence and math.max(fence_life, redis.call('PTTL', fence_key)) or fence_life)
end

local last_change = log_key and redis.pcall('XREVRANGE', log_key, '+', '-', 'COUNT', 1)[1]
return {now, invalidated, marked, stamp, entry, who, holder or '', fence_time, last_change and last_change[1] or ''}
