-- Adds regions whose products lie in 12 categories, with 32 quotes and one recent order line each.
WITH added AS (
    INSERT INTO products (id, category_id, region)
    SELECT (SELECT coalesce(max(id), 0) FROM products) + row_number() OVER (), 1 + n % 12, region
    FROM unnest(?::text[]) AS region, generate_series(1, ?) AS n
    RETURNING id
),
quoted AS (
    INSERT INTO competitor_prices (product_id, competitor_price)
    SELECT id, 20 + (id * 7919 + quote * 104729) % 50000 / 100.0 FROM added, generate_series(1, 32) AS quote
)
INSERT INTO order_rows (product_id, qty) SELECT id, 1 + id % 5 FROM added
