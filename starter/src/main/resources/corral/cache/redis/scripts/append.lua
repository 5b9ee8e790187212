-- On a sharded server, the log is in another slot than the key, and needs this script of its own.
return append(ARGV[1], ARGV[2], ARGV[3])
