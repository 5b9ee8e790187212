-- This opens each script that works on one key. Times are in microseconds.
local entry_key, lease_key, invalidated_key, marked_key = KEYS[1], KEYS[2], KEYS[3], KEYS[4]

-- An invalidated entry stays this many milliseconds, for the requests that were already waiting for it.
local LINGER = 1000

local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

-- MGET reads a key of the wrong type as absent.
local held = redis.call('MGET', lease_key, invalidated_key, marked_key)
local lease, invalidated, marked = held[1] or '', tonumber(held[2]) or 0, tonumber(held[3]) or 0

-- A lease reads "<token>[ queueing][ @<channel>][ awaited]". Its holder listens on that channel for as long as it lives.
local holder = held[1] and lease:match('^%S+')
local awaited = holder and lease:sub(-8) == ' awaited'

-- The stored entry's stamp, without reading its value. A stamp from the future has no knowable age, and counts as 0.
local function stored_stamp()
  local head = redis.pcall('GETRANGE', entry_key, 0, 31)
  local stamp = head ~= '' and type(head) == 'string' and tonumber(head:match('^3 (%d+) ')) or 0
  return stamp <= now + 1000 and stamp or 0
end

