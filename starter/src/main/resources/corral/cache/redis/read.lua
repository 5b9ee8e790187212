-- Returns the entry unless the caller knows its stamp. With a token, a caller who gets no entry tries for the lease.
local known, token, ttl = tonumber(ARGV[1]), ARGV[2], ARGV[3]

local stamp = known >= 0 and stored_stamp() or 0
local entry = stamp > 0 and stamp ~= known and redis.call('GET', entry_key) or ''

if token ~= '' and entry ~= '' then
  holder = false
elseif token ~= '' and (not holder or redis.call('PTTL', lease_key) == -1) then
  -- Every real lease expires. One that does not would block the key for ever, so it is replaced.
  redis.call('SET', lease_key, token, 'PX', ttl)
  holder = token
end

local who = not holder and 'NOBODY' or holder == token and 'US' or holder == 'failed' and 'FAILED' or 'ANOTHER'
return {now, invalidated, marked, stamp, entry, who}
