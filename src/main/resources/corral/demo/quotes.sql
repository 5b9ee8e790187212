-- 32 quotes per product, 2.88 million in all. The parameters say which batch this is, of how many.
-- The ids rise towards -1, because an index grows fastest at its right edge.
INSERT INTO competitor_prices (id, product_id, competitor_price)
SELECT id, (id - 31) / 32, corral_demo_quote((id - 31) / 32)
FROM (SELECT ?::bigint AS batch, 2880000 / ?::bigint AS size) AS part,
     generate_series(-2880000 + batch * size, -2880001 + (batch + 1) * size) AS id
