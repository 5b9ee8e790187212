// The colours are the Grafana dashboard's too.
const STRATEGIES = {
  'ttl': ['#e5484d', 'Everyone who misses recomputes: a herd at every expiry.'],
  'single-flight': ['#d6409f', 'One query per instance at each expiry, and everyone waits for it.'],
  'lock': ['#e08600', 'One query per expiry for the fleet, and everyone waits for it.'],
  'xfetch': ['#3e83f8', 'Hits refresh early, by chance: little waiting, a few extra queries.'],
  'stale-while-revalidate': ['#8e6bd9', 'Nobody waits; the age passes the TTL while one instance refreshes.'],
  'background': ['#12a5b8', 'A timer refreshes the key, whether or not a request needs it.'],
  'layered': ['#2f9e5b', 'Nobody waits, for about one query per TTL. The production default.'],
};

/** In the order above, which is the order to learn them in. Any other comes last. */
export const inOrder = names =>
  [...new Set([...Object.keys(STRATEGIES), ...names])].filter(name => names.includes(name));

export const colourOf = name => STRATEGIES[name]?.[0] ?? '#8b95a5';
export const expectOf = name => STRATEGIES[name]?.[1] ?? '';
