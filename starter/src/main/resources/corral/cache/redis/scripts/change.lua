-- Records an invalidation or a refresh mark, and returns its time. The time is after every stamp given out so far.
local invalidating, remember_for, channel, key, body, keep_for = ARGV[1] == '', ARGV[2], ARGV[3], ARGV[4], ARGV[5], ARGV[6]

-- Of two writers, the one that comes here last may hold the older value. Its stamp shows that, and it only evicts.
local storing = body ~= '' and tonumber(ARGV[7]) > invalidated

-- Lua would write a large number with an exponent.
local function whole(number)
  return string.format('%.0f', number)
end

-- A put is stamped 1 after its invalidation, so the next change must be 2 after it.
local at = math.max(now, invalidated + 2, marked + 2)

-- SET comes first, so that a full Redis refuses the whole script.
redis.call('SET', invalidating and invalidated_key or marked_key, whole(at), 'PX', remember_for)
if storing then
  redis.call('SET', entry_key, '3 ' .. whole(at + 1) .. body, 'PX', keep_for)
elseif invalidating and redis.call('PTTL', entry_key) > LINGER then
  redis.call('PEXPIRE', entry_key, LINGER)
end
local message = ARGV[1] .. whole(at) .. ' ' .. key
local published = redis.pcall('PUBLISH', channel, message)
local logged, longest_life = '', 0
if KEYS[5] then
  logged, longest_life = append(KEYS[5], KEYS[6], message, remember_for)
end
return {at, type(published) == 'table' and published.err or '', invalidated, logged, longest_life}
