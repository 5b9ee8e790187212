-- A skip scan: each step asks the index for the next region, so the cost follows the regions and not the rows.
WITH RECURSIVE steps AS (
    (SELECT region FROM products ORDER BY region LIMIT 1)
  UNION ALL
    SELECT (SELECT region FROM products WHERE region > steps.region ORDER BY region LIMIT 1)
    FROM steps
    WHERE region IS NOT NULL
)
SELECT region::text FROM steps WHERE region IS NOT NULL
UNION ALL
-- NULL sorts last, so this gives one row if any product has no region.
SELECT NULL FROM (SELECT region FROM products ORDER BY region DESC LIMIT 1) AS last WHERE region IS NULL
LIMIT :most
