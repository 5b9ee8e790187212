-- In a Cluster, the log is in another slot than the key, and needs this script of its own.
return {append(KEYS[1], ARGV[1], ARGV[2])}
