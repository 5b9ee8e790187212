-- The lab finds this query by the word percentile_cont, and pg_stat_activity shows only its first kilobyte.
WITH regional AS NOT MATERIALIZED (
    -- A table may spell eu as EU. Where the spellings are not known, PriceQuery puts in another condition.
    -- They are a list and not an array, because a reusable plan would take an array to hold ten.
    SELECT id, category_id
    FROM products
    WHERE region IN (:spellings)
),
-- In these two, a number that is not finite becomes NULL, which the aggregates skip.
lines AS NOT MATERIALIZED (
    SELECT product_id, CASE WHEN o.qty::numeric NOT IN ('NaN', 'Infinity', '-Infinity') THEN o.qty END AS qty
    FROM order_items o
    WHERE created_at > now() - interval '1 hour' AND created_at <= now()
),
offers AS NOT MATERIALIZED (
    -- This runs for every quote, so it is a single comparison. Postgres puts NaN above infinity.
    SELECT product_id, CASE WHEN abs(c.competitor_price) < 'Infinity'::numeric THEN c.competitor_price END AS price
    FROM competitor_prices c
),
-- Joining quotes and orders side by side would repeat each quote once per order line, and each order line once
-- per quote. So orders are first summed to one row per product, and only then do the quotes join.
sold AS (
    SELECT p.id, p.category_id, sum(qty::numeric) AS units, bool_or(qty IS NULL) AS skipped_line
    FROM regional p
    JOIN lines ON product_id = p.id
    GROUP BY p.id, p.category_id
),
quotes AS (
    SELECT category_id,
           round(avg(price)::numeric, 2) AS market_price,
           -- The percentile is a double. Its cast keeps 15 digits, which restores an exact half cent.
           round((percentile_cont(0.5) WITHIN GROUP (ORDER BY price))::numeric, 2) AS median,
           count(price) < count(*) AS skipped_quote
    FROM sold
    JOIN offers ON product_id = sold.id
    GROUP BY category_id
),
demand AS (
    SELECT category_id, sum(units) AS units, bool_or(skipped_line) AS skipped_line
    FROM sold
    WHERE EXISTS (SELECT FROM offers WHERE product_id = sold.id AND price IS NOT NULL)
    GROUP BY category_id
)
-- No row means no such region. A row with no price means no recent sales, or a category with no usable quote.
SELECT now() AS computed_at,
       CASE WHEN category_id::numeric NOT IN ('NaN', 'Infinity', '-Infinity')
            THEN trim_scale(category_id::numeric) END AS category,
       market_price, median, trim_scale(coalesce(units, 0)) AS demand_last_hour, skipped_quote, skipped_line
FROM (SELECT FROM regional LIMIT 1) AS known
LEFT JOIN (quotes LEFT JOIN demand USING (category_id)) ON true
ORDER BY category_id
