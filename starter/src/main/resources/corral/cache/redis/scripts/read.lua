-- Returns the entry unless the caller knows its stamp. With a token, a caller who gets no entry tries for the lease.
local known, token, ttl, my_channel, even_invalidated = tonumber(ARGV[1]), ARGV[2], ARGV[3], ARGV[4], ARGV[5] == '1'

-- Nil if there is no channel, or Redis will not tell.
local function listeners(channel)
  return channel and channel ~= '' and redis.pcall('PUBSUB', 'NUMSUB', channel)[2] or nil
end

-- A holder that was killed has lost its connections. And a lease that never expires is not one of ours.
local function is_abandoned()
  return redis.call('PTTL', lease_key) == -1 or listeners(lease:match(' @(%S+)')) == 0
end

local stamp = known >= 0 and stored_stamp() or 0
local entry = stamp > (even_invalidated and 0 or invalidated) and stamp ~= known and redis.call('GET', entry_key) or ''

local who = 'ANOTHER'
if token == '' then
  who = holder and holder ~= 'failed' and 'ANOTHER' or 'NOBODY'
elseif entry ~= '' then
  who = 'NOBODY'
elseif not holder or holder == token or is_abandoned() then
  -- The channel is named only if this server sees us on it. Otherwise we would pass for dead.
  redis.call('SET', lease_key, listeners(my_channel) == 1 and token .. ' @' .. my_channel or token, 'PX', ttl)
  who = 'US'
elseif holder == 'failed' then
  who = 'FAILED'
elseif not awaited then
  redis.pcall('SET', lease_key, lease .. ' awaited', 'KEEPTTL')
end
return {now, invalidated, marked, stamp, entry, who}
