// The colours are the Grafana dashboard's too.
const STRATEGIES = {
  'ttl': ['#e5484d', 'Everyone who misses recomputes: a herd at every expiry.'],
  'single-flight': ['#d6409f', 'One query per instance at each expiry, and everyone waits for it.'],
  'lock': ['#e08600', 'One query per expiry for the fleet, and everyone waits for it.'],
  'xfetch': ['#3e83f8', 'Hits refresh early, by chance: little waiting, a few extra queries.'],
  'stale-while-revalidate': ['#8e6bd9', 'An expired price is served while one instance refreshes it. A key that is cold, or long expired, waits as under lock.'],
  'background': ['#12a5b8', 'A timer refreshes configured and recently read keys before they expire, and drops idle ones. Any other key waits as under lock.'],
  'layered': ['#2f9e5b', 'Nobody waits at an expiry, for about one query per TTL. Only a cold key waits. The production default.'],
};

/** In the order above, which is the order to learn them in. Any other comes last. */
export const inOrder = names =>
  [...new Set([...Object.keys(STRATEGIES), ...names])].filter(name => names.includes(name));

export const colourOf = name => STRATEGIES[name]?.[0] ?? '#8b95a5';
export const expectOf = name => STRATEGIES[name]?.[1] ?? '';
