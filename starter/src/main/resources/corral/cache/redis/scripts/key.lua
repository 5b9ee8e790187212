-- This opens each script that works on keys of a cache. Each of those has five keys in Redis.
local KEYS_EACH = 5

-- An invalidated entry stays this many milliseconds, for the requests that were already waiting for it.
local LINGER = 1000

-- These are of the key that was opened last.
local entry_key, lease_key, fence_key, invalidated_key, marked_key
local lease, holder, awaited, fence, invalidated, marked

-- Opens the key that has this many before it. Returns its entry, if that is asked for.
local function open_key(before, with_entry)
  entry_key, lease_key, fence_key, invalidated_key, marked_key = unpack(KEYS, before * KEYS_EACH + 1, (before + 1) * KEYS_EACH)

  -- MGET reads a key of the wrong type as absent.
  local held = with_entry and redis.call('MGET', lease_key, fence_key, invalidated_key, marked_key, entry_key)
    or redis.call('MGET', lease_key, fence_key, invalidated_key, marked_key)
  lease, invalidated, marked = held[1] or '', held[3] and tonumber(held[3]) or 0, held[4] and tonumber(held[4]) or 0

  -- A lease reads "<token>[ queueing][ @<channel>][ awaited]". Its holder listens on that channel for as long as it lives.
  holder = held[1] and lease:match('^%S+')
  awaited = holder and lease:sub(-8) == ' awaited'

  -- A fence reads "fence <last used> <time> <server>", and says that the key has not been invalidated since that time.
  -- Only an entry that is stamped after it is valid. Without a fence none is, so losing one costs only a miss.
  local fence_time, fence_server = (held[2] or ''):match('^fence %d+ (%d+) (%S+)$')
  fence = fence_time and is_this_server(fence_server) and math.max(tonumber(fence_time), invalidated) or nil
  return with_entry and (held[5] or '')
end

local function set_fence(at, life)
  return redis.pcall('SET', fence_key, 'fence ' .. whole(now) .. ' ' .. whole(at) .. ' ' .. server_id(), 'PX', whole(life))
end

-- The stamp of this entry, or else of the stored one without reading its value. A stamp from the future has no knowable
-- age, and counts as 0.
local function stored_stamp(entry)
  local head = entry or redis.pcall('GETRANGE', entry_key, 0, 31)
  local stamp = head ~= '' and type(head) == 'string' and tonumber(head:match('^3 (%d+) ')) or 0
  return stamp <= now + 1000 and stamp or 0
end
