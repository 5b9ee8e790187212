-- 90,000 products, with ids from -1 down: seven markets of unequal size, then 200 stores of 10 products each.
INSERT INTO products (id, category_id, region)
SELECT -n,
       1 + n % 12,
       CASE WHEN n <= 20000 THEN 'eu'
            WHEN n <= 38000 THEN 'us'
            WHEN n <= 53000 THEN 'apac'
            WHEN n <= 65000 THEN 'latam'
            WHEN n <= 75000 THEN 'mea'
            WHEN n <= 83000 THEN 'uk'
            WHEN n <= 88000 THEN 'ca'
            ELSE 'store-' || to_char((n - 87991) / 10, 'FM000') END
FROM generate_series(1, 90000) AS n;

-- The feed's place. That this table exists also marks the database as the demo's.
DROP TABLE IF EXISTS corral_demo;
CREATE TABLE corral_demo AS SELECT timestamptz '-infinity' AS fed_until;

-- Each category has its price level, from about 20 to 800. Products spread around it, and quotes around them.
CREATE OR REPLACE FUNCTION corral_demo_quote(product bigint) RETURNS float8 LANGUAGE sql
RETURN 18 * exp(0.35 * (-product * 5 % 12)::float8)
          * (0.6 + (-product * 7919 % 997) ^ 2 / 1e6)
          * (0.9 + 0.2 * random());
