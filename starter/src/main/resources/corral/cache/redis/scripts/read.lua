-- For each key, returns the entry unless the caller knows its stamp. With a token, a caller who gets no entry tries for
-- the lease. A large entry is cut off. Once the entries come to most_bytes, the other keys are left for the next call.
local my_channel, fence_life, large, most_bytes = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local count = (#ARGV - 4) / 4
local log_key = KEYS[count * KEYS_EACH + 1]

-- Nil if there is no channel, or Redis will not tell.
local counted = {}
local function listeners(channel)
  if channel then
    counted[channel] = counted[channel] or redis.pcall('PUBSUB', 'NUMSUB', channel)
    return counted[channel][2]
  end
end

-- A holder that was killed has lost its connections. And a lease that never expires is not one of ours.
local function is_abandoned()
  return redis.call('PTTL', lease_key) == -1 or listeners(lease:match(' @(%S+)')) == 0
end

local bytes, refusal = 0, nil

-- A bid reads "<ttl>[ queueing][ over]", or "look" for a read that is to leave nothing behind. The reply is empty if Redis
-- has refused the lease, and is cut short if the rest would say nothing.
local function read_key(before, known, lingering_after, token, bid)
  open_key(before)
  local may_want = known >= 0 and (fence or lingering_after)
  local stored = may_want and known == 0 and entry_start(large)
  local stamp = may_want and stored_stamp(stored) or 0
  local wanted = stamp ~= known and stamp > 0 and ((fence and stamp > fence) or (lingering_after and stamp > lingering_after))
  local entry = wanted and (stored or entry_start(large)) or ''
  bytes = bytes + #entry

  -- A holder says "queueing" while its load may be waiting for a database connection. A caller who has one may take over.
  local who = holder and lease:find(' queueing', 1, true) and 'QUEUEING' or 'ANOTHER'
  if token == '' then
    who = holder and holder ~= 'failed' and who or 'NOBODY'
  elseif entry ~= '' then
    who = 'NOBODY'
  elseif not holder or holder == token or (who == 'QUEUEING' and bid:find('over', 1, true)) or is_abandoned() then
    local mine = bid:find('queueing', 1, true) and token .. ' queueing' or token
    -- The channel is named only if this server sees us on it. Otherwise we would pass for dead. A plain lock, which asks
    -- for no entry, is there to show what a dead holder costs, and names none.
    mine = known >= 0 and listeners(my_channel) == 1 and mine .. ' @' .. my_channel or mine
    local set = redis.pcall('SET', lease_key, mine, 'PX', bid:match('^%d+'))
    if set.err then
      refusal = set
      return {}
    end
    who = 'US'
  elseif holder == 'failed' then
    who = 'FAILED'
  elseif not awaited then
    redis.pcall('SET', lease_key, lease .. ' awaited', 'KEEPTTL')
  end

  -- A caller who goes on to load needs a fence that is still there when its result comes.
  local fence_time = fence or math.max(now - 1, invalidated)
  if bid ~= 'look' and (not fence or who == 'US' or (token == '' and entry == '')) then
    set_fence(fence_time, fence and math.max(fence_life, redis.call('PTTL', fence_key)) or fence_life)
  end

  -- Only an entry whose first line goes on after "value" or "null" can be one that expires when idle.
  local kept_for = entry:find('^[%d ]+%a+ ') and redis.call('PTTL', entry_key) or 0
  kept_for = kept_for < 0 and LINGER or kept_for
  if who == 'NOBODY' and invalidated + marked == 0 then
    return {fence_time, stamp, entry, kept_for}
  end
  return {fence_time, stamp, entry, kept_for, invalidated, marked, who, holder or ''}
end

local answers = {}
while #answers < count and bytes < most_bytes do
  local at = 4 + #answers * 4
  answers[#answers + 1] = read_key(#answers, tonumber(ARGV[at + 1]), tonumber(ARGV[at + 2]), ARGV[at + 3], ARGV[at + 4])
end

-- A full Redis still gives a batch the entries that it has.
if refusal and bytes == 0 then
  return refusal
end
local last_change = log_key and redis.pcall('XREVRANGE', log_key, '+', '-', 'COUNT', 1)[1]
return {now, last_change and last_change[1] or '', answers}
