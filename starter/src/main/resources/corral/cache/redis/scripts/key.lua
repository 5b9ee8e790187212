-- This opens each script that works on one key.
local entry_key, lease_key, fence_key, invalidated_key, marked_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]

-- An invalidated entry stays this many milliseconds, for the requests that were already waiting for it.
local LINGER = 1000

-- MGET reads a key of the wrong type as absent.
local held = redis.call('MGET', lease_key, fence_key, invalidated_key, marked_key)
local lease, invalidated, marked = held[1] or '', tonumber(held[3]) or 0, tonumber(held[4]) or 0

-- A lease reads "<token>[ queueing][ @<channel>][ awaited]". Its holder listens on that channel for as long as it lives.
local holder = held[1] and lease:match('^%S+')
local awaited = holder and lease:sub(-8) == ' awaited'

-- A fence reads "fence <last used> <time> <server>", and says that the key has not been invalidated since that time.
-- Only an entry that is stamped after it is valid. Without a fence none is, so losing one costs only a miss.
local fence, fence_server = (held[2] or ''):match('^fence %d+ (%d+) (%S+)$')
fence = fence and is_this_server(fence_server) and math.max(tonumber(fence), invalidated) or nil

local function set_fence(at, life)
  return redis.pcall('SET', fence_key, 'fence ' .. whole(now) .. ' ' .. whole(at) .. ' ' .. server_id(), 'PX', whole(life))
end

-- The stored entry's stamp, without reading its value. A stamp from the future has no knowable age, and counts as 0.
local function stored_stamp()
  local head = redis.pcall('GETRANGE', entry_key, 0, 31)
  local stamp = head ~= '' and type(head) == 'string' and tonumber(head:match('^3 (%d+) ')) or 0
  return stamp <= now + 1000 and stamp or 0
end

