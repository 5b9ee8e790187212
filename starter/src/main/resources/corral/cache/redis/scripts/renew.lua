-- Each instance runs this five times a second, once for all its caches. It renews the instance's term, and in the same
-- step returns the changes that the instance has yet to apply.
local probe_key = KEYS[1]
local me, my_epoch, position, wants_term = ARGV[1], tonumber(ARGV[2]), ARGV[3], ARGV[4] == 'true'
local life, batch = tonumber(ARGV[5]), ARGV[6]

-- The log is kept for an instance that is away, but not for longer than this.
local LONGEST_ABSENCE = 3600000
-- Release 0.2 does not say how far it has read, and reads once a second.
local SHORTEST_LOG = 3000

local function millis(id)
  return tonumber(id:match('^%d+'))
end

-- These store nothing, but are refused whenever a real write would be. So an idle instance knows Redis's state too.
local refusal = (redis.pcall('SET', probe_key, '', 'XX') or {}).err
  or (redis.pcall('XADD', probe_key, 'NOMKSTREAM', '*', 'm', '') or {}).err

local epoch, since, last, members = open_log()
local first = redis.call('XRANGE', log_key, '-', '+', 'COUNT', 1)[1][1]
if position == '$' then
  position = last
elseif position ~= last and #redis.call('XRANGE', log_key, position, position) == 0 then
  -- The caller has seen a change that comes after the log's start and is not in it. So the log has lost its end.
  if my_epoch == epoch and millis(position) > millis(first) then
    epoch, since, last, members = open_log(true)
  end
  position = '0-0'
end

local changes = {}
for i, entry in ipairs(redis.call('XRANGE', log_key, '(' .. position, '+', 'COUNT', batch)) do
  changes[i] = {entry[1], entry[2][2]}
end

local my_term_end, oldest_needed = 0, math.min(millis(position), math.floor(now / 1000) - SHORTEST_LOG)
for i = 1, #members, 2 do
  local term_end, its_position, forget_at = parse_member(members[i + 1])
  if members[i] == me then
    my_term_end = term_end
  elseif forget_at > now then
    oldest_needed = math.min(oldest_needed, millis(its_position))
  elseif members[i] ~= 'forgotten' then
    redis.pcall('HDEL', members_key, members[i])
  end
end
local trimmed = redis.pcall('XTRIM', log_key, 'MINID', '~', whole(oldest_needed))
refusal = refusal or type(trimmed) == 'table' and trimmed.err
keep_log_for(life)

-- Release 0.2 does not log a clear. It writes these fields, which also show that it is running.
local older = redis.call('HMGET', marks_key, 'invalidated', 'marked', 'life', 'life_until', 'last_tag')
local older_life = (tonumber(older[4]) or 0) > now and tonumber(older[3]) or 0

-- An instance that is new, or has missed changes, cannot learn of evicted tags from the log.
local tags = older[5] and (my_epoch ~= epoch or position == '0-0') and evicted_tags() or {}

-- This comes last. Had the script failed after it, writes would wait for a member that never learns of its term.
local forget_at = now + math.min(life, LONGEST_ABSENCE) * 1000
redis.call('HSET', members_key, me, whole(wants_term and now + TERM or my_term_end) .. ' ' .. position .. ' ' .. whole(forget_at))

return {now, epoch, since, first, last, changes, serving(members), refusal or '',
  tonumber(older[1]) or 0, tonumber(older[2]) or 0, older_life, tags}
