-- Puts a view in front of order_items, which the aggregate reads once. So Postgres itself delays, fails and counts
-- each aggregate, and the service under test runs unchanged.
ALTER TABLE order_items RENAME TO order_rows;

CREATE TABLE script AS SELECT 'answer' AS action, interval '0' AS delay;

-- Sequences do not roll back, so they count failed and cancelled queries too.
CREATE SEQUENCE started MINVALUE 0;
CREATE SEQUENCE peak MINVALUE 0;

-- Each aggregate holds shared lock 1 until it ends.
CREATE VIEW running AS
SELECT pid FROM pg_locks
WHERE locktype = 'advisory' AND objid = 1
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database());

CREATE FUNCTION on_aggregate() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    step script;
    at_once bigint;
BEGIN
    SELECT * INTO step FROM script;

    PERFORM pg_advisory_lock(2);
    PERFORM pg_advisory_xact_lock_shared(1);
    SELECT count(*) INTO at_once FROM running;
    PERFORM nextval('started');
    PERFORM setval('peak', at_once) FROM peak WHERE at_once > last_value;
    PERFORM pg_advisory_unlock(2);

    IF step.action = 'fail' THEN
        RAISE 'The benchmark made this query fail';
    END IF;
    PERFORM pg_sleep_until(statement_timestamp() + step.delay);
    RETURN step.action = 'answer';
EXCEPTION WHEN query_canceled THEN
    -- Lock 2 belongs to the session, and would outlive the query.
    PERFORM pg_advisory_unlock_all();
    RAISE;
END $$;

CREATE VIEW order_items AS SELECT * FROM order_rows WHERE (SELECT on_aggregate());
