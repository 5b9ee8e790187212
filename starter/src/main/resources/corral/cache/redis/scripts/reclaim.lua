-- Deletes those of the keys that a clear has made useless: entries stamped before it, and fences unused since.
local cleared_at = tonumber(ARGV[1])
for _, key in ipairs(KEYS) do
  local head = redis.pcall('GETRANGE', key, 0, 31)
  local time = type(head) == 'string' and tonumber(head:match('^3 (%d+) ') or head:match('^fence (%d+) '))
  if time and time <= cleared_at then
    redis.call('UNLINK', key)
  end
end
return {}
