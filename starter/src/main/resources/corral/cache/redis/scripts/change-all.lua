-- Records a change to many keys: one time, which each instance compares with its stamps. It is an invalidation or a
-- refresh mark for a whole cache, or else the eviction of a tag.
local field, tag, change, channel, writer = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local KEPT_TAGS, MOST_TAGS, MOST_CACHES = 10000, 12000, 1000

-- Cache names may come from requests. Forgetting all their times begins a new epoch, which stands in for them.
local fields = redis.pcall('HLEN', marks_key)
if type(fields) == 'number' and fields > 50000 + MOST_TAGS then
  redis.call('UNLINK', marks_key)
end

-- Cuts the oldest names down, as EvictedTags does. Returns how many names are left.
local function make_room()
  local tags, caches, widened = evicted_tags(), 0, {}
  local left = #tags
  for _, each in ipairs(tags) do
    caches = caches + (each[1]:find('^@%S* $') and 1 or 0)
  end
  for i = 1, #tags - KEPT_TAGS do
    local name = tags[i][1]
    widened[caches < MOST_CACHES and name:match('^@%S* ') or name:sub(1, 1)] = tags[i][2]
    left = left - redis.call('HDEL', marks_key, name)
  end
  for name, time in pairs(widened) do
    local later = tonumber(redis.call('HMGET', marks_key, name)[1]) or 0
    left = left + redis.call('HSET', marks_key, name, whole(math.max(time, later)))
  end
  return left
end

local held = read('HMGET', marks_key, field, 'last_tag', 'tags')
local previous = math.max(tonumber(held[1]) or 0, tonumber(held[2]) or 0)
local at = math.max(now, previous + 2)
local receipt = append(change .. whole(at) .. (tag == '' and '' or ' ' .. tag), channel, writer)
if tag == '' then
  redis.call('HSET', marks_key, field, whole(at))
else
  local tags = (tonumber(held[3]) or 0) + redis.call('HSET', marks_key, tag, whole(at))
  redis.call('HSET', marks_key, 'last_tag', whole(at), 'tags', tags > MOST_TAGS and make_room() or tags)
end
return {at, previous, 0, receipt}
