-- Records an invalidation or a refresh mark for every key: one time, which each instance compares with its stamps.
local field, change, channel, writer = ARGV[1], ARGV[2], ARGV[3], ARGV[4]

-- Cache names may come from requests. Forgetting all their times begins a new epoch, which stands in for them.
local fields = redis.pcall('HLEN', marks_key)
if type(fields) == 'number' and fields > 50000 then
  redis.call('UNLINK', marks_key)
end

local previous = tonumber(read('HMGET', marks_key, field)[1]) or 0
local at = math.max(now, previous + 2)
local receipt = append(change .. whole(at), channel, writer)
redis.call('HSET', marks_key, field, whole(at))
return {at, previous, 0, receipt}
