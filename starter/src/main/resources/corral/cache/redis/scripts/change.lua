-- Records an invalidation or a refresh mark, and returns its time. The time is after every stamp given out so far.
local invalidating, life, older_releases_life = ARGV[1] == 'true', tonumber(ARGV[2]), tonumber(ARGV[3])
local body, keep_for, stamp = ARGV[4], tonumber(ARGV[5]), ARGV[6]
local change_start, key, channel, writer = ARGV[7], ARGV[8], ARGV[9], ARGV[10]

open_key(0)

-- A put is stamped 1 after its invalidation, so the next change must be 2 after it.
local at = math.max(now, (fence or invalidated) + 2, marked + 2)

-- Of two writers, the one that comes here last may hold the older value. Its stamp shows that, and it only evicts.
-- So does a put that a full Redis refuses.
local head = string.format('3 %016.0f', at + 1)
local stored = false
if body ~= '' and (stamp == 'current' or (fence and tonumber(stamp) > fence)) then
  local entry = body == 'uploaded' and body or head .. body:sub(#head + 1)
  local accepted, is_set = pcall(set_entry, entry, KEYS[KEYS_EACH + 1], whole(math.floor(now / 1000) + keep_for))
  stored = accepted and is_set
end
if body == 'uploaded' then
  redis.call('UNLINK', KEYS[KEYS_EACH + 1])
  stored = stored and redis.call('SETRANGE', entry_key, 0, head)
end

-- Nothing is left behind for a key that nobody has cached or is loading. But release 0.2 has no fences, and takes a key
-- without a time for one that was never invalidated.
local in_use = stored or older_releases_life > 0 or redis.call('EXISTS', fence_key, entry_key, lease_key) > 0
life = math.max(life, older_releases_life)

if invalidating then
  -- This alone invalidates every entry for the key's text. Coming first, it also lets a full Redis take the rest.
  redis.call('DEL', fence_key)
  if in_use then
    redis.call('SET', invalidated_key, whole(at), 'PX', whole(life))
    set_fence(at, stored and math.max(life, keep_for) or life)
  end
  if not stored and redis.call('PTTL', entry_key) > LINGER then
    redis.call('PEXPIRE', entry_key, LINGER)
  end
elseif in_use then
  redis.call('SET', marked_key, whole(at), 'PX', whole(math.max(life, redis.call('PTTL', fence_key))))
end

-- On a sharded server it is not given the log's keys.
local receipt = #KEYS >= KEYS_EACH + 3 and append(change_start .. whole(at) .. ' ' .. key, channel, writer) or {}
return {at, invalidated, stored and 1 or 0, receipt}
