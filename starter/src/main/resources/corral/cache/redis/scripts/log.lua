-- This opens each script that works on the log. Such a script's last three keys are these.
local log_key, marks_key, members_key = KEYS[#KEYS - 2], KEYS[#KEYS - 1], KEYS[#KEYS]

-- How long Redis counts a term, which is a little longer than a member does. See Membership.
local TERM = 850000

-- A key of the wrong type is deleted.
local function read(command, key, ...)
  local reply = redis.pcall(command, key, ...)
  if reply.err and reply.err:find('WRONGTYPE') then
    redis.call('DEL', key)
  end
  return reply.err and redis.call(command, key, ...) or reply
end

local function keep_log_for(life)
  for _, key in ipairs({log_key, marks_key, members_key}) do
    if redis.call('PTTL', key) < life then
      redis.call('PEXPIRE', key, whole(life))
    end
  end
end

-- Returns the epoch, the time since which no clear has been lost, the last change's id and the members. If any of that
-- may have been lost, a new epoch begins.
local function open_log(is_lost)
  -- A full Redis lets a script write if its first write is one that takes no memory. The log's size is bounded.
  redis.pcall('HDEL', members_key, '')

  local head = read('HMGET', marks_key, 'epoch', 'since', 'server')
  local last = read('XREVRANGE', log_key, '+', '-', 'COUNT', 1)[1]
  local members = read('HGETALL', members_key)
  if tonumber(head[1]) and tonumber(head[2]) and is_this_server(head[3]) and last and members[1] and not is_lost then
    return tonumber(head[1]), tonumber(head[2]), last[1], members
  end

  -- The members that Redis has forgotten may serve for one more term. This one stands for them, and never acknowledges.
  members = {'forgotten', whole(now + TERM) .. ' 0-0 0'}
  local id = redis.call('XADD', log_key, '*', 'm', 'start')
  redis.call('DEL', members_key)
  redis.call('HSET', members_key, members[1], members[2])
  redis.call('HSET', marks_key, 'epoch', whole(now), 'since', whole(now), 'server', server_id())
  keep_log_for(60000)
  return now, now, id, members
end

-- A member reads "<end of its term> <last change that it has applied> <when to forget it>".
local function parse_member(text)
  local term_end, position, forget_at = (text or ''):match('^(%d+) (%d+%-%d+) (%d+)$')
  return tonumber(term_end) or 0, position or '0-0', tonumber(forget_at) or 0
end

-- The name, end of term and position of each member that may be serving from memory.
local function serving(members)
  local found = {}
  for i = 1, #members, 2 do
    local term_end, position = parse_member(members[i + 1])
    if term_end > now then
      found[#found + 1] = {members[i], term_end, position}
    end
  end
  return found
end

-- Logs a change and publishes it. The reply ends with the message if the server has refused to publish it.
local function append(change, channel, writer)
  local epoch, _, previous, members = open_log()
  local id = redis.call('XADD', log_key, 'MAXLEN', '~', 100000, '*', 'm', change)
  local message = '#' .. whole(epoch) .. ' ' .. previous .. ' ' .. id .. ' ' .. writer .. ' ' .. change
  local refused = type(redis.pcall('PUBLISH', channel, message)) == 'table'
  return {epoch, id, serving(members), refused and message or ''}
end

