-- Fourteen order lines a second since the last step, but no further back than an hour: the same statement seeds,
-- feeds, and catches up after a night's stop. The tick number is the id, so no line is ever written twice.
INSERT INTO order_items (id, product_id, qty, created_at)
SELECT -tick, -1 - floor(random() * 90000), 1 + floor(random() ^ 3 * 5), to_timestamp(tick / 14.0)
FROM corral_demo,
     generate_series(floor(extract(epoch FROM greatest(fed_until, now() - interval '1 hour')) * 14)::bigint + 1,
                     floor(extract(epoch FROM now()) * 14)::bigint) AS tick
ON CONFLICT DO NOTHING;

DELETE FROM order_items WHERE id < 0 AND created_at < now() - interval '61 minutes';

-- Competitors reprice 10 products, following a slow wave, so that prices move and never drift away.
UPDATE competitor_prices
SET competitor_price = corral_demo_quote(product_id) * (1 + 0.15 * sin(extract(epoch FROM now()) / 300))
WHERE id < 0
  AND product_id = ANY (ARRAY(SELECT (-1 - floor(random() * 90000))::bigint FROM generate_series(1, 10)));

UPDATE corral_demo SET fed_until = now();
