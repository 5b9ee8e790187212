-- This opens each script that works on keys of a cache. Each of those has five keys in Redis.
local KEYS_EACH = 5

-- An invalidated entry stays this many milliseconds, for the requests that were already waiting for it.
local LINGER = 1000

-- These are of the key that was opened last.
local entry_key, lease_key, fence_key, invalidated_key, marked_key
local lease, holder, awaited, fence, invalidated, marked

-- Opens the key that has this many before it.
local function open_key(before)
  entry_key, lease_key, fence_key, invalidated_key, marked_key = unpack(KEYS, before * KEYS_EACH + 1, (before + 1) * KEYS_EACH)

  -- MGET reads a key of the wrong type as absent.
  local held = redis.call('MGET', lease_key, fence_key, invalidated_key, marked_key)
  lease, invalidated, marked = held[1] or '', held[3] and tonumber(held[3]) or 0, held[4] and tonumber(held[4]) or 0

  -- A lease reads "<token>[ queueing][ @<channel>][ awaited]". Its holder listens on that channel for as long as it lives.
  holder = held[1] and lease:match('^%S+')
  awaited = holder and lease:sub(-8) == ' awaited'

  -- A fence reads "fence <last used> <time> <server>", and says that the key has not been invalidated since that time.
  -- Only an entry that is stamped after it is valid. Without a fence none is, so losing one costs only a miss.
  local fence_time, fence_server = (held[2] or ''):match('^fence %d+ (%d+) (%S+)$')
  fence = fence_time and is_this_server(fence_server) and math.max(tonumber(fence_time), invalidated) or nil
end

local function set_fence(at, life)
  return redis.pcall('SET', fence_key, 'fence ' .. whole(now) .. ' ' .. whole(at) .. ' ' .. server_id(), 'PX', whole(life))
end

-- The first bytes of the entry, or nothing if there is none.
local function entry_start(length)
  local start = redis.pcall('GETRANGE', entry_key, '0', whole(length - 1))
  return type(start) == 'string' and start or ''
end

-- The stamp of the entry that starts so, or else of the stored one. A stamp from the future has no knowable age, and
-- counts as 0.
local function stored_stamp(start)
  start = start or entry_start(32)
  local stamp = start ~= '' and tonumber(start:match('^3 (%d+) ')) or 0
  return stamp <= now + 1000 and stamp or 0
end

-- Returns whether it has stored the entry. That is empty if there is none, and "uploaded" if it is under upload_key.
local function set_entry(entry, upload_key, expires_at)
  if entry ~= 'uploaded' then
    return entry ~= '' and redis.call('SET', entry_key, entry, 'PXAT', expires_at)
  end
  -- Redis may have evicted the upload.
  return redis.call('EXISTS', upload_key) == 1
    and redis.call('RENAME', upload_key, entry_key)
    and redis.call('PEXPIREAT', entry_key, expires_at)
end
