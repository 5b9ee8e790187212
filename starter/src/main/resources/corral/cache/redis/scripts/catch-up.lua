-- Each instance runs this every second. It reads the cache's log from the instance's position, notices when Redis
-- has lost part of it, and keeps the log and the cache-wide marks alive. Its reads work on a Redis that refuses writes.
local log_key, marks_key, probe_key = KEYS[1], KEYS[2], KEYS[3]
local position, last_sent, batch, my_life = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4])
local my_invalidated, my_marked = tonumber(ARGV[5]), tonumber(ARGV[6])

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local refusal = ''

local function whole(number)
  return string.format('%.0f', number)
end

local function write(...)
  local reply = redis.pcall(...)
  if type(reply) == 'table' and reply.err and refusal == '' then
    refusal = reply.err
  end
end

local function millis(id)
  return tonumber(id:match('^%d+'))
end

local function lacks(id)
  return id:find('-') and #redis.call('XRANGE', log_key, id, id) == 0
end

-- These store nothing, but are refused whenever a real write would be. So an idle instance knows Redis's state too.
write('SET', probe_key, '', 'XX')
write('XADD', probe_key, 'NOMKSTREAM', '*', 'm', '')

if redis.call('EXISTS', log_key) == 0 then
  write('XADD', log_key, '*', 'm', 'start')
end
local first = redis.call('XRANGE', log_key, '-', '+', 'COUNT', 1)[1]
local held = redis.call('HMGET', marks_key, 'invalidated', 'marked', 'life', 'life_until')
local invalidated = math.max(tonumber(held[1]) or 0, my_invalidated)
local marked = math.max(tonumber(held[2]) or 0, my_marked)

-- The caller is to refresh all that it loaded before this time, because it may have missed a change.
local gap = 0
local log_start = first and math.min(now, (millis(first[1]) + 1) * 1000) or now
for _, id in ipairs({position, last_sent}) do
  if lacks(id) and first and millis(id) > millis(first[1]) then
    marked = now -- A failover lost the log's end. Other instances cannot tell, so all are marked.
  elseif lacks(id) then
    gap = log_start -- The log was flushed or trimmed.
  end
end
if position == '0' and first and first[2][2] ~= 'start' then
  gap = log_start
end

-- A change must be remembered for as long as any instance's entries live, whatever its settings.
local life, life_until = tonumber(held[3]) or 0, tonumber(held[4]) or 0
if my_life >= life or now > life_until then
  life, life_until = my_life, now + my_life * 1000
end
write('HSET', marks_key, 'invalidated', whole(invalidated), 'marked', whole(marked),
  'life', whole(life), 'life_until', whole(life_until))
write('PEXPIRE', marks_key, whole(life))
write('PEXPIRE', log_key, whole(life))

local messages = {}
local entries = position == '$' and {} or redis.call('XRANGE', log_key, '(' .. position, '+', 'COUNT', batch)
for i, entry in ipairs(entries) do
  messages[i] = entry[2][2]
end
local last = entries[#entries] or redis.call('XREVRANGE', log_key, '+', '-', 'COUNT', 1)[1]
if last then
  write('XTRIM', log_key, 'MINID', '~', whole(math.max(0, millis(last[1]) - life)))
end
return {last and last[1] or '0', invalidated, marked, gap, life, refusal, messages}
