-- Holdfast's locks, format 1. Run this once, in one transaction, or let the first client do it.
-- A role other than the owner then needs:
--   GRANT USAGE ON SCHEMA holdfast TO app;
--   GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA holdfast TO app;
--   GRANT SELECT, UPDATE ON ALL SEQUENCES IN SCHEMA holdfast TO app;
-- Let no other role read holdfast.claims: with a row's secret, it could forge that claim's grant.

DO $$ BEGIN
  -- IF NOT EXISTS would ask for the right to create a schema even where there is one.
  IF to_regnamespace('holdfast') IS NULL THEN
    CREATE SCHEMA holdfast;
  END IF;
END $$;

-- A row for each part of the schema. A client can use a part if its own format for that part lies
-- between the two numbers, so that a later release can add to the schema under running clients.
CREATE TABLE holdfast.formats (
  part text PRIMARY KEY,
  version integer NOT NULL,
  oldest_client integer NOT NULL
);
INSERT INTO holdfast.formats VALUES ('claims', 1, 1);

-- No index has a column that changes, so a renewal touches none. Truncation would lock the table.
CREATE TABLE holdfast.claims (
  id text COLLATE "C" PRIMARY KEY,
  namespace text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  queue bytea NOT NULL,                    -- A hash of both, since a long name fits no index.
  place bigint NOT NULL,
  permits integer NOT NULL,                -- 2147483647 for a shared claim.
  owner text NOT NULL,
  since timestamptz NOT NULL,
  expires_at timestamptz NOT NULL,
  grant_number bigint,                     -- Null while it waits.
  fence bigint,                            -- The advisory lock that its fenced transactions share.
  released boolean NOT NULL DEFAULT false, -- Given up, and only kept for such a transaction.
  secret text,                             -- Signs the news of its grant, if it had to wait.
  UNIQUE (queue, place)
) WITH (fillfactor = 70, vacuum_truncate = false);

-- Finds a writer among any number of readers. The key is an expression, so that the planner cannot
-- prefer the index above while the table is tiny.
CREATE INDEX claims_with_limit ON holdfast.claims ((queue || int8send(place))) WHERE permits < 2147483647;

CREATE SEQUENCE holdfast.grant_numbers CACHE 1;

-- One row: the server that last raised the sequence.
CREATE TABLE holdfast.numbering (id boolean PRIMARY KEY CHECK (id), server_start timestamptz);
INSERT INTO holdfast.numbering VALUES (true, NULL);

-- The last success of each job. A record is a line of text that starts with its own version.
CREATE TABLE holdfast.jobs (
  queue bytea PRIMARY KEY,                 -- As in claims.
  namespace text COLLATE "C" NOT NULL,
  name text COLLATE "C" NOT NULL,
  record text NOT NULL
) WITH (vacuum_truncate = false);

-- Steps that requests share. They run inside a request's transaction. Those that are one expression
-- are written in SQL, which the server inlines.
--
-- Requests cannot deadlock, because a transaction waits for locks only in this order: one queue,
-- then claims by id, then the row of numbering or of a job. It may take a claim out of order with
-- SKIP LOCKED, and must then end before it waits for another.

-- Overrides the defaults that could change what a request does, in this transaction or for good.
CREATE FUNCTION holdfast.override_defaults(timeout_ms integer, is_local boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  ignored text;
BEGIN
  ignored := pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', is_local);
  ignored := set_config('lock_timeout', timeout_ms::text, is_local)
    -- Plans are cached while the table is tiny, and must suit it when it is large.
    || set_config('enable_seqscan', 'off', is_local)
    || set_config('enable_bitmapscan', 'off', is_local)
    || set_config('plan_cache_mode', 'force_generic_plan', is_local)
    || set_config('jit', 'off', is_local)
    -- Only a warning tells that the wait for a standby was cancelled.
    || set_config('client_min_messages', 'warning', is_local)
    || set_config('holdfast.durable',
      CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END,
      is_local)
    || set_config('synchronous_commit', 'off', is_local);
  -- It is new in version 17. Unlike statement_timeout, it can be lifted while it runs.
  IF current_setting('transaction_timeout', true) IS NOT NULL THEN
    ignored := set_config('transaction_timeout', '0', is_local);
  END IF;
END $$;

-- Tells whether dedicate_session has run here. Any search_path may be in force.
CREATE FUNCTION holdfast.is_dedicated() RETURNS boolean LANGUAGE sql AS $$
  SELECT coalesce(pg_catalog.current_setting('holdfast.dedicated', true) OPERATOR(pg_catalog.=) 'on', false)
$$;

-- A request is one CALL that commits by itself. So no client can stall with a name locked, and the
-- server refuses a request inside someone else's transaction. This starts it, free of defaults.
CREATE PROCEDURE holdfast.begin_request(timeout_ms integer) LANGUAGE plpgsql AS $$
DECLARE
  ignored text;
BEGIN
  IF holdfast.is_dedicated() THEN
    COMMIT;
  ELSE
    COMMIT; -- Even the test above has fixed the isolation level.
    -- A standby refuses this. A higher level would hide what a rival did while this waited.
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ WRITE;
    ignored := holdfast.override_defaults(timeout_ms, true);
  END IF;
END $$;

-- Makes this commit wait for the disk and for synchronous standbys. Without it, a crash may undo
-- the request, but only together with all that came after it.
CREATE FUNCTION holdfast.be_durable() RETURNS text LANGUAGE sql AS $$
  SELECT set_config('synchronous_commit', current_setting('holdfast.durable'), true)
$$;

CREATE FUNCTION holdfast.queue_of(in_namespace text, in_name text) RETURNS bytea LANGUAGE sql AS $$
  SELECT sha256(convert_to(in_namespace || '/' || in_name, 'UTF8'))
$$;

-- The advisory lock that orders a name's arrivals, and its searches for the claims that are due.
CREATE FUNCTION holdfast.queue_lock(in_namespace text, in_name text) RETURNS bigint LANGUAGE sql AS $$
  SELECT hashtextextended(in_namespace || '/' || in_name, 1)
$$;

-- A promoted standby or a restored copy may have missed numbers. So each server starts from its
-- clock in microseconds, which no earlier server can have counted up to.
CREATE FUNCTION holdfast.checked_grant_number() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (SELECT FROM holdfast.numbering WHERE id AND server_start = pg_postmaster_start_time()) THEN
    -- Others who check wait for this row, so only one raises the sequence.
    INSERT INTO holdfast.numbering AS n VALUES (true, pg_postmaster_start_time())
      ON CONFLICT (id) DO UPDATE SET server_start = excluded.server_start
      WHERE n.server_start IS DISTINCT FROM excluded.server_start;
    IF FOUND THEN
      PERFORM setval('holdfast.grant_numbers', micros)
        FROM CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS bigint) AS micros
        WHERE micros > nextval('holdfast.grant_numbers');
    END IF;
  END IF;
  IF holdfast.is_dedicated() THEN
    RETURN set_config('holdfast.checked_number', nextval('holdfast.grant_numbers')::text, false);
  END IF;
  RETURN nextval('holdfast.grant_numbers');
END $$;

-- No session outlives its server, so it checks again only if the sequence is below where it was then.
CREATE FUNCTION holdfast.next_grant_number() RETURNS bigint LANGUAGE sql AS $$
  SELECT CASE
    WHEN coalesce(current_setting('holdfast.checked_number', true), '') = '' THEN holdfast.checked_grant_number()
    WHEN nextval('holdfast.grant_numbers') > current_setting('holdfast.checked_number')::bigint
      THEN currval('holdfast.grant_numbers')
    ELSE holdfast.checked_grant_number() END
$$;

-- Deletes a claim that has ended, and tells whether it is gone. It stays while it is being renewed,
-- or while a transaction is fenced by it. Once it has expired, that transaction is ended.
CREATE FUNCTION holdfast.clear_away(claim_id text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  ended holdfast.claims;
BEGIN
  SELECT * INTO ended FROM holdfast.claims
    WHERE id = claim_id AND (released OR expires_at <= clock_timestamp()) FOR UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN NOT EXISTS (SELECT FROM holdfast.claims WHERE id = claim_id);
  ELSIF ended.fence IS NULL OR pg_try_advisory_xact_lock(ended.fence) THEN
    DELETE FROM holdfast.claims WHERE id = claim_id;
    RETURN true;
  ELSIF ended.expires_at <= clock_timestamp() THEN
    BEGIN
      PERFORM pg_terminate_backend(pid) FROM pg_locks
        WHERE locktype = 'advisory' AND mode = 'ShareLock' AND granted AND objsubid = 1
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND ((classid::bigint << 32) | objid::bigint) = ended.fence;
    EXCEPTION WHEN insufficient_privilege THEN
      NULL; -- This role has to wait for the transaction.
    END;
  END IF;
  RETURN false;
END $$;

-- Returns the first claim in a queue that is not shared, or nulls.
CREATE FUNCTION holdfast.first_with_limit(in_queue bytea) RETURNS holdfast.claims LANGUAGE plpgsql AS $$
DECLARE
  first holdfast.claims;
BEGIN
  SELECT * INTO first FROM holdfast.claims
    WHERE permits < 2147483647 AND queue || int8send(place) BETWEEN in_queue AND in_queue || int8send(-1)
    ORDER BY queue || int8send(place) LIMIT 1;
  RETURN first;
END $$;

-- The queue rule. A claim counts until its row is deleted. The answer for a claim at this place is:
--    1  It holds. That stays true, since claims ahead only ever leave.
--    0  It waits.
--   -1  It waits for an ended claim, whose going nobody will announce.
--   -2  Ask again: many ended claims were deleted, and there may be more.
-- Beside those, it reads no more claims than the smallest limit that it meets.
CREATE FUNCTION holdfast.standing(in_queue bytea, at_place bigint, its_permits integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  limiting holdfast.claims;
  other record;
  ahead integer := 0;
  room integer := its_permits;
  verdict integer := 0;
  may_clear integer := 500;
BEGIN
  WHILE room = 2147483647 LOOP
    limiting := holdfast.first_with_limit(in_queue);
    IF limiting.id IS NULL OR limiting.place >= at_place THEN
      RETURN 1;
    ELSIF NOT limiting.released AND limiting.expires_at > clock_timestamp() THEN
      room := limiting.permits;
    ELSIF may_clear = 0 THEN
      RETURN -2;
    ELSIF holdfast.clear_away(limiting.id) THEN
      may_clear := may_clear - 1;
    ELSE
      room := limiting.permits;
      verdict := -1;
    END IF;
  END LOOP;
  FOR other IN SELECT id, permits, released OR expires_at <= clock_timestamp() AS ended
    FROM holdfast.claims WHERE queue = in_queue AND place < at_place ORDER BY place
  LOOP
    IF other.ended THEN
      IF may_clear = 0 THEN
        RETURN -2;
      ELSIF holdfast.clear_away(other.id) THEN
        may_clear := may_clear - 1;
        CONTINUE;
      END IF;
      verdict := -1;
    END IF;
    ahead := ahead + 1;
    room := least(room, other.permits);
    IF ahead >= room THEN
      RETURN verdict;
    END IF;
  END LOOP;
  RETURN 1;
END $$;

-- Grants the claim at a place that is due, if it has so many permits and is free to be written.
-- It returns the news for its owner, "id number signature", or else null.
CREATE FUNCTION holdfast.grant_to(in_queue bytea, at_place bigint, its_permits integer) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  signed text;
BEGIN
  -- A commit whose wait for a standby is cancelled goes on, and only its own client is warned.
  -- This reads the setting as it was when the request began.
  IF current_setting('synchronous_standby_names') = '' THEN
    UPDATE holdfast.claims SET grant_number = holdfast.next_grant_number()
      WHERE ctid = (SELECT ctid FROM holdfast.claims
          WHERE queue = in_queue AND place = at_place AND permits = its_permits
            AND grant_number IS NULL AND NOT released AND expires_at > clock_timestamp()
          FOR NO KEY UPDATE SKIP LOCKED)
        AND holdfast.be_durable() IS NOT NULL
      RETURNING id || ' ' || grant_number || ' '
        || encode(sha256(convert_to(grant_number || ' ' || secret, 'UTF8')), 'hex') INTO signed;
  END IF;
  RETURN signed;
END $$;

-- Sends news to the client whose id the claim's id starts with.
CREATE FUNCTION holdfast.announce(news text) RETURNS text LANGUAGE sql AS $$
  SELECT pg_notify('holdfast_' || split_part(news, '-', 1), news)::text
$$;

-- Grants the claims from this place on that are now due, and returns the news for their owners.
-- A bare id is a hint, on which the owner checks the claim. The work is bounded: claims beyond the
-- first 100 get a hint, and beyond 1,000 they poll. The caller has the queue's lock.
CREATE FUNCTION holdfast.hand_over(in_queue bytea, from_place bigint) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  other record;
  room integer;
  verdict integer := 1;
  item text;
  news text[] := '{}';
BEGIN
  FOR other IN SELECT id, place, permits, released OR expires_at <= clock_timestamp() AS ended
    FROM holdfast.claims WHERE queue = in_queue AND place >= from_place AND grant_number IS NULL
    ORDER BY place LIMIT 1000
  LOOP
    CONTINUE WHEN other.ended;
    room := least(room, other.permits);
    EXIT WHEN cardinality(news) >= room;
    item := other.id;
    IF verdict = 1 AND cardinality(news) < 100 THEN
      verdict := holdfast.standing(in_queue, other.place, other.permits);
      EXIT WHEN verdict = 0;
      IF verdict = 1 THEN
        item := coalesce(holdfast.grant_to(in_queue, other.place, other.permits), item);
      END IF;
    END IF;
    news := news || item;
  END LOOP;
  RETURN news;
END $$;

-- Requests. Each may be sent twice.

-- Sets once what begin_request would set each time. It is only for a session that nobody else uses.
CREATE PROCEDURE holdfast.dedicate_session(timeout_ms integer) LANGUAGE plpgsql AS $$
BEGIN
  IF NOT holdfast.is_dedicated() THEN
    PERFORM holdfast.override_defaults(timeout_ms, false);
    SET default_transaction_isolation = 'read committed';
    SET default_transaction_read_only = off;
    SET holdfast.dedicated = 'on';
  END IF;
END $$;

-- An answer is the claim's grant number, 0, -1 or -2 as from standing, or null if it is not stored.
-- A grant is written each time that it is reported: one that is merely visible may be on no standby.
CREATE PROCEDURE holdfast.check_claims(timeout_ms integer, ids text[], INOUT answers bigint[] DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  answer bigint;
  arrival timestamptz;
  arrivals timestamptz[];
  due text[];
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  FOR n IN 1..cardinality(ids) LOOP
    IF answer IS DISTINCT FROM -2 THEN
      SELECT holdfast.standing(queue, place, permits), since INTO answer, arrival FROM holdfast.claims
        WHERE id = ids[n] AND NOT released AND expires_at > clock_timestamp();
    END IF;
    answers[n] := answer;
    IF answer = 1 THEN
      due := due || ids[n];
      arrivals[n] := arrival;
    END IF;
  END LOOP;
  IF due IS NOT NULL THEN
    IF pg_current_xact_id_if_assigned() IS NOT NULL THEN
      CALL holdfast.begin_request(timeout_ms); -- Lets go of the ended claims.
    END IF;
    PERFORM holdfast.be_durable();
    PERFORM FROM holdfast.claims WHERE id = ANY (due) ORDER BY id FOR NO KEY UPDATE;
    FOR n IN 1..cardinality(ids) LOOP
      CONTINUE WHEN answers[n] IS DISTINCT FROM 1;
      -- If the claim has gone meanwhile, a late copy of its placement may have queued the id anew.
      UPDATE holdfast.claims SET grant_number = coalesce(grant_number, holdfast.next_grant_number())
        WHERE id = ids[n] AND since = arrivals[n] AND NOT released RETURNING grant_number INTO answer;
      answers[n] := answer;
    END LOOP;
  END IF;
  COMMIT;
END $$;

-- It answers as check_claims does. After -2, a claim that may not wait has to be placed again.
-- A second try must say so. A first that arrives after it fails on the primary key or, once the claim
-- has ended, may queue the id anew until that expires.
CREATE PROCEDURE holdfast.place(
  timeout_ms integer, in_namespace text, in_name text, claim_id text, its_permits integer,
  its_owner text, its_secret text, ttl_ms integer, may_wait boolean, repeated boolean DEFAULT false,
  INOUT answer bigint DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  its_queue bytea;
  last_place bigint;
  last_excludes_it boolean;
  answers bigint[];
  ignored text;
BEGIN
  FOR attempt IN 1..2 LOOP
    IF attempt = 2 OR NOT holdfast.is_dedicated() THEN
      CALL holdfast.begin_request(timeout_ms);
    END IF;
    its_queue := holdfast.queue_of(in_namespace, in_name);
    ignored := pg_advisory_xact_lock(holdfast.queue_lock(in_namespace, in_name));
    IF attempt = 2 THEN
      -- A sweep may be deleting the ended claim just now, which is no reason to call the lock busy.
      PERFORM FROM holdfast.claims WHERE id = ANY (ARRAY(
        SELECT id FROM holdfast.claims WHERE queue = its_queue AND (released OR expires_at <= clock_timestamp())))
        ORDER BY id FOR UPDATE;
    END IF;
    IF repeated THEN
      PERFORM FROM holdfast.claims WHERE id = claim_id;
      IF FOUND THEN
        CALL holdfast.check_claims(timeout_ms, ARRAY[claim_id], answers);
        answer := answers[1];
        RETURN;
      END IF;
    END IF;
    SELECT place, least(permits, its_permits) = 1 AND NOT released AND expires_at > clock_timestamp()
      INTO last_place, last_excludes_it
      FROM holdfast.claims WHERE queue = its_queue ORDER BY place DESC LIMIT 1;
    IF last_place IS NULL THEN
      answer := 1;
    ELSIF last_excludes_it THEN
      answer := 0;
    ELSE
      answer := holdfast.standing(its_queue, last_place + 1, its_permits);
    END IF;
    EXIT WHEN answer <> -1 OR may_wait;
  END LOOP;
  IF answer = 1 OR may_wait THEN
    INSERT INTO holdfast.claims
        (id, namespace, name, queue, place, permits, owner, since, expires_at, grant_number, secret)
      VALUES (claim_id, in_namespace, in_name, its_queue, coalesce(last_place, 0) + 1, its_permits, its_owner,
        clock_timestamp(), clock_timestamp() + ttl_ms * interval '1 millisecond',
        CASE WHEN answer = 1 AND holdfast.be_durable() IS NOT NULL THEN holdfast.next_grant_number() END,
        CASE WHEN answer <> 1 THEN its_secret END)
      RETURNING coalesce(grant_number, answer) INTO answer;
  ELSIF answer <> -2 THEN
    answer := NULL;
  END IF;
  COMMIT;
END $$;

-- It takes no lock on a name, and no fence holds it up.
CREATE PROCEDURE holdfast.renew(timeout_ms integer, ids text[], ttl_ms integer, INOUT answers bigint[] DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  asked record;
  answer bigint;
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  PERFORM holdfast.be_durable();
  answers := array_fill(NULL::bigint, ARRAY[cardinality(ids)]);
  FOR asked IN SELECT id, n FROM unnest(ids) WITH ORDINALITY AS each(id, n) ORDER BY id COLLATE "C" LOOP
    UPDATE holdfast.claims
      SET expires_at = greatest(expires_at, clock_timestamp() + ttl_ms * interval '1 millisecond')
      WHERE id = asked.id AND NOT released AND expires_at > clock_timestamp()
      RETURNING coalesce(grant_number, 0) INTO answer;
    answers[asked.n] := answer;
  END LOOP;
  COMMIT;
END $$;

-- A forced removal also takes from a fenced transaction the rest of its time.
CREATE PROCEDURE holdfast.remove(
  timeout_ms integer, in_namespace text, in_name text, claim_id text, forced boolean,
  INOUT was_live boolean DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  its_queue bytea;
  its_place bigint;
  its_permits integer;
  news text[];
  item text;
  ignored text;
BEGIN
  IF NOT holdfast.is_dedicated() THEN
    CALL holdfast.begin_request(timeout_ms);
  END IF;
  ignored := pg_advisory_xact_lock(holdfast.queue_lock(in_namespace, in_name));
  DELETE FROM holdfast.claims
    WHERE id = claim_id AND namespace = in_namespace AND name = in_name
      AND (fence IS NULL OR pg_try_advisory_xact_lock(fence))
    RETURNING NOT released AND expires_at > clock_timestamp(), queue, place, permits
    INTO was_live, its_queue, its_place, its_permits;
  IF NOT FOUND THEN
    SELECT NOT released AND expires_at > clock_timestamp(), queue, place, permits
      INTO was_live, its_queue, its_place, its_permits
      FROM holdfast.claims WHERE id = claim_id AND namespace = in_namespace AND name = in_name FOR UPDATE;
    UPDATE holdfast.claims SET released = true, expires_at = CASE WHEN forced THEN since ELSE expires_at END
      WHERE id = claim_id AND namespace = in_namespace AND name = in_name;
  END IF;
  IF forced THEN
    PERFORM holdfast.be_durable();
  END IF;
  -- If the last claim holds, all were due already.
  IF (SELECT grant_number IS NULL FROM holdfast.claims WHERE queue = its_queue ORDER BY place DESC LIMIT 1) THEN
    -- A shared claim has kept out nobody who is ahead of the first claim with a limit.
    IF its_permits = 2147483647 THEN
      its_place := (holdfast.first_with_limit(its_queue)).place;
    END IF;
    news := holdfast.hand_over(its_queue, its_place);
  END IF;
  IF cardinality(news) > 0 THEN
    -- A commit that notifies holds a lock that the whole server shares, so the flush comes first.
    COMMIT AND CHAIN;
    -- The chain keeps the isolation level, but no setting.
    IF NOT holdfast.is_dedicated() THEN
      ignored := holdfast.override_defaults(timeout_ms, true);
    END IF;
    FOREACH item IN ARRAY news LOOP
      ignored := holdfast.announce(item);
    END LOOP;
  END IF;
  COMMIT;
END $$;

-- Does what remove does, and is quicker if an exclusive holder has an exclusive claim right behind it.
-- That one is then due and no other, so this needs no search, and does not hold up arrivals.
CREATE PROCEDURE holdfast.pass_on(
  timeout_ms integer, in_namespace text, in_name text, claim_id text, INOUT was_live boolean DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  news text;
  ignored text;
BEGIN
  IF NOT holdfast.is_dedicated() THEN
    CALL holdfast.begin_request(timeout_ms);
  END IF;
  -- With the permits among the conditions, the planner could choose to scan all of claims_with_limit.
  DELETE FROM holdfast.claims WHERE id = claim_id AND grant_number IS NOT NULL AND fence IS NULL
    RETURNING NOT released AND expires_at > clock_timestamp(),
      CASE WHEN permits = 1 THEN holdfast.grant_to(queue, place + 1, 1) END
    INTO was_live, news;
  IF news IS NULL THEN
    ROLLBACK;
    CALL holdfast.remove(timeout_ms, in_namespace, in_name, claim_id, false, was_live);
    RETURN;
  END IF;
  COMMIT AND CHAIN; -- As in remove.
  IF NOT holdfast.is_dedicated() THEN
    ignored := holdfast.override_defaults(timeout_ms, true);
  END IF;
  ignored := holdfast.announce(news);
  COMMIT;
END $$;

-- Ties a claim to a transaction that already shares both advisory locks. The witness is that
-- transaction's alone, so seeing it taken proves that it runs here. It needs no flush: a crash ends
-- the transaction too.
CREATE PROCEDURE holdfast.fence(
  timeout_ms integer, claim_id text, its_fence bigint, witness bigint, session_role text,
  INOUT verdict text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  IF pg_try_advisory_xact_lock(witness) THEN
    verdict := 'elsewhere';
  ELSIF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = session_role AND (
      pg_has_role(oid, 'USAGE') OR pg_has_role('pg_signal_backend', 'USAGE'))
      AND (NOT rolsuper OR (SELECT rolsuper FROM pg_roles WHERE rolname = current_user))) THEN
    verdict := 'untouchable';
  ELSE
    UPDATE holdfast.claims SET fence = its_fence
      WHERE id = claim_id AND grant_number IS NOT NULL AND NOT released AND expires_at > clock_timestamp();
    verdict := CASE WHEN FOUND THEN 'fenced' ELSE 'lost' END;
  END IF;
  COMMIT;
END $$;

-- Deletes ended claims that nobody waits behind. It waits for no lock, and ends no transaction.
CREATE PROCEDURE holdfast.sweep(timeout_ms integer, most integer, INOUT swept integer DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  ended text[];
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  SET LOCAL enable_seqscan = on;
  ended := ARRAY(SELECT id FROM holdfast.claims WHERE released OR expires_at <= clock_timestamp()
    LIMIT most FOR UPDATE SKIP LOCKED);
  SET LOCAL enable_seqscan = off;
  DELETE FROM holdfast.claims WHERE id = ANY (ended) AND (fence IS NULL OR pg_try_advisory_xact_lock(fence));
  GET DIAGNOSTICS swept = ROW_COUNT;
  COMMIT;
END $$;

-- Jobs. Even the read is a request, so that no standby and no old snapshot can answer it.

CREATE PROCEDURE holdfast.read_job(timeout_ms integer, in_namespace text, in_name text, INOUT answer text DEFAULT NULL)
LANGUAGE plpgsql AS $$
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  SELECT record INTO answer FROM holdfast.jobs WHERE queue = holdfast.queue_of(in_namespace, in_name);
  COMMIT;
END $$;

CREATE PROCEDURE holdfast.record_job(
  timeout_ms integer, in_namespace text, in_name text, claim_id text, its_record text,
  INOUT stored boolean DEFAULT NULL)
LANGUAGE plpgsql AS $$
DECLARE
  its_queue bytea;
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  its_queue := holdfast.queue_of(in_namespace, in_name);
  PERFORM holdfast.be_durable();
  -- A successor is granted only once this row is deleted, which now has to wait for the commit.
  PERFORM FROM holdfast.claims
    WHERE id = claim_id AND grant_number IS NOT NULL AND NOT released AND expires_at > clock_timestamp()
    FOR KEY SHARE;
  IF FOUND THEN
    INSERT INTO holdfast.jobs VALUES (its_queue, in_namespace, in_name, its_record)
      ON CONFLICT (queue) DO UPDATE SET record = excluded.record;
  ELSE
    -- An earlier try's record that is merely visible may be on no standby.
    UPDATE holdfast.jobs SET record = its_record WHERE queue = its_queue AND record = its_record;
  END IF;
  stored := FOUND;
  COMMIT;
END $$;

CREATE PROCEDURE holdfast.reset_job(timeout_ms integer, in_namespace text, in_name text, its_record text)
LANGUAGE plpgsql AS $$
DECLARE
  its_queue bytea;
BEGIN
  CALL holdfast.begin_request(timeout_ms);
  its_queue := holdfast.queue_of(in_namespace, in_name);
  PERFORM holdfast.be_durable();
  -- An earlier try's deletion may be on no standby, and only a commit that has written waits for one.
  INSERT INTO holdfast.jobs VALUES (its_queue, in_namespace, in_name, its_record) ON CONFLICT DO NOTHING;
  DELETE FROM holdfast.jobs WHERE queue = its_queue AND record = its_record;
  COMMIT;
END $$;
