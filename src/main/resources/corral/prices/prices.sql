-- Joining quotes and orders side by side would repeat each quote once per order line, and each order line once
-- per quote. So orders are first summed to one row per product, and only then do the quotes join.
WITH sold AS (
    SELECT p.id, p.category_id, sum(o.qty) AS units
    FROM products p
    JOIN order_items o ON o.product_id = p.id
    WHERE p.region = :region
      AND o.created_at > now() - interval '1 hour'
      AND o.created_at <= now()
    GROUP BY p.id, p.category_id
),
quotes AS (
    SELECT s.category_id,
           round(avg(c.competitor_price)::numeric, 2) AS market_price,
           -- The percentile is a double. Its cast keeps 15 digits, which restores an exact half cent.
           round((percentile_cont(0.5) WITHIN GROUP (ORDER BY c.competitor_price))::numeric, 2) AS median
    FROM sold s
    JOIN competitor_prices c ON c.product_id = s.id AND c.competitor_price IS NOT NULL
    GROUP BY s.category_id
),
demand AS (
    SELECT s.category_id, sum(s.units) AS demand_last_hour
    FROM sold s
    WHERE EXISTS (SELECT FROM competitor_prices c WHERE c.product_id = s.id AND c.competitor_price IS NOT NULL)
    GROUP BY s.category_id
)
-- No row means no such region. One row with no category means no recent sales.
SELECT now() AS computed_at, category_id, market_price, median, demand_last_hour
FROM (SELECT FROM products WHERE region = :region LIMIT 1) AS known
LEFT JOIN (quotes JOIN demand USING (category_id)) ON true
ORDER BY category_id
