-- This opens each script that needs the time. Times are in microseconds.
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

-- Lua would write a large number with an exponent. Writing one is slow, and a script's keys mostly need the same few.
local written = {}
local function whole(number)
  written[number] = written[number] or string.format('%.0f', number)
  return written[number]
end

-- A server that has restarted, or has been promoted from a replica, may lack the last writes. Its replication id is
-- new then. It is '?' if the server will not tell.
local known_id
local function server_id()
  if not known_id then
    local info = redis.pcall('INFO', 'replication')
    known_id = type(info) == 'string' and info:match('master_replid:(%x%x%x%x%x%x%x%x)') or '?'
  end
  return known_id
end

local function is_this_server(id)
  return id == '?' or id == server_id() or server_id() == '?'
end

