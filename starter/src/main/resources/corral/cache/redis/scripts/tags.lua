-- The marks also hold when each tag was last evicted, under its name: see EvictedTags. So Redis can lose those times only
-- together with the epoch. This returns the names and the times, the oldest first.
local function evicted_tags()
  local fields, tags = redis.call('HGETALL', marks_key), {}
  for i = 1, #fields, 2 do
    if fields[i]:find('^[#@]') then
      tags[#tags + 1] = {fields[i], tonumber(fields[i + 1]) or now}
    end
  end
  table.sort(tags, function(one, other) return one[2] < other[2] end)
  return tags
end
