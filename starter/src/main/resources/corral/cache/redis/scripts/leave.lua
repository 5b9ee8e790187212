-- An instance that stops is waited for no longer.
return {redis.call('HDEL', KEYS[1], ARGV[1])}
