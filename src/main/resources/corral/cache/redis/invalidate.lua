-- Records when the key was invalidated, and returns that time in microseconds. It always moves forward.
local keep_for, channel, key = ARGV[1], ARGV[2], ARGV[3]

local time = redis.call('TIME')
local before = tonumber(redis.pcall('GET', KEYS[3])) or 0
local at = string.format('%.0f', math.max(time[1] * 1e6 + time[2], before + 1))

-- SET comes first, so that a full Redis refuses the whole script.
redis.call('SET', KEYS[3], at, 'PX', keep_for)
redis.call('DEL', KEYS[1], KEYS[2])
redis.pcall('PUBLISH', channel, at .. ' ' .. key)
return at
