-- The regions with more than :most products, by the statistics that the planner itself uses. It reads only the catalog.
-- No row means that the statistics cannot tell.
SELECT ARRAY(SELECT spelling
             FROM unnest(most_common_vals::text::text[], most_common_freqs) AS common (spelling, share)
             WHERE share * reltuples > :most)
FROM pg_class
JOIN pg_namespace ON pg_namespace.oid = relnamespace
JOIN pg_stats ON schemaname = nspname AND tablename = 'products' AND attname = 'region'
JOIN pg_attribute ON attrelid = pg_class.oid AND pg_attribute.attname = 'region'
WHERE pg_class.oid = to_regclass('products')
  -- Autovacuum does not keep the statistics of a partitioned table up to date.
  AND NOT relhassubclass
  -- A prepared statement takes its spellings as varchar, which the index of another type may not serve.
  AND atttypid IN ('text'::regtype, 'varchar'::regtype)
