-- Returns "<now> <invalidated at> <entry>", with times in microseconds.
-- A key of the wrong type makes pcall return a table, and reads as absent.
local time = redis.call('TIME')
local entry = redis.pcall('GET', KEYS[1])
local invalidated = tonumber(redis.pcall('GET', KEYS[3])) or 0
return string.format('%.0f %.0f ', time[1] * 1e6 + time[2], invalidated) .. (type(entry) == 'string' and entry or '')
