-- When a cache was last cleared and last marked, and the epoch in which that is so.
local held = redis.call('HMGET', KEYS[1], 'epoch', ARGV[1], ARGV[2])
return {tonumber(held[1]) or 0, tonumber(held[2]) or 0, tonumber(held[3]) or 0}
