-- One row: the earliest first_seen that has not expired.
CREATE VIEW IF NOT EXISTS retention_start {{.OnCluster}} AS
SELECT toDateTime(greatest(
    toInt64(max(horizon)),
    if(argMax(seconds, (number, seconds)) = 0, 0, toInt64(now()) - argMax(seconds, (number, seconds)))), 'UTC') AS start
FROM retention;

-- The rows that lose to another of their identity: all but the first to land of the highest grade.
-- It reads only the contested rows and their rivals.
CREATE VIEW IF NOT EXISTS outranked {{.OnCluster}} AS
SELECT arrayJoin(arrayPopFront(arraySort(groupArray((-grade, {{.Landing}}, serial))))).3 AS loser
FROM outcomes
WHERE attempt IN (SELECT arrayJoin(arrayPushBack(rivals, attempt)) FROM outcomes WHERE contested)
    AND key IN (SELECT key FROM outcomes WHERE contested)
GROUP BY key;

-- One row for each identity that has ended. Every documented view reads this one. Its reads of
-- outcomes must all see the same inserts.
CREATE VIEW IF NOT EXISTS standing {{.OnCluster}} AS
SELECT *
FROM outcomes
WHERE first_seen >= assumeNotNull((SELECT start FROM retention_start))
    AND serial NOT IN (SELECT loser FROM outranked)
SETTINGS enable_shared_storage_snapshot_in_query = 1;

CREATE VIEW IF NOT EXISTS all_results {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, role, pipeline, revision, trace_id, session_id,
    verdict, reason, score, risk, coverage, depth, question, response, corrected, correction_error,
    corrector_version, recheck_verdict, recheck_score, metrics, latency_ms, received, stored,
    claims, spans, fact_checks, stages, result_json, event_json
FROM standing
WHERE kind = 'result';

CREATE VIEW IF NOT EXISTS results {{.OnCluster}} AS
SELECT * FROM all_results WHERE role = 'live';

CREATE VIEW IF NOT EXISTS claims {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    c.start AS start, c.end AS end, c.text AS text, c.form AS form, c.label AS label,
    c.score AS score, c.decided_by AS decided_by
FROM results ARRAY JOIN claims AS c;

CREATE VIEW IF NOT EXISTS spans {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    s.start AS start, s.end AS end, s.text AS text, s.kind AS kind, s.reason AS reason, s.evidence AS evidence
FROM results ARRAY JOIN spans AS s;

CREATE VIEW IF NOT EXISTS fact_checks {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    f.start AS start, f.end AS end, f.claim AS claim, f.finding AS finding,
    f.confidence AS confidence, f.sources AS sources, JSONExtractString(result_json, 'fact_checks', place, 'reason') AS reason
FROM results ARRAY JOIN fact_checks AS f, arrayEnumerate(fact_checks) AS place;

CREATE VIEW IF NOT EXISTS stage_latencies {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    s.name AS stage, s.version AS version, s.wait_ms AS wait_ms, s.run_ms AS run_ms
FROM results ARRAY JOIN stages AS s;

CREATE VIEW IF NOT EXISTS dead_letters {{.OnCluster}} AS
SELECT id, tenant, time, role, pipeline, topic, stage, reason, payload, stored
FROM standing
WHERE kind = 'dead';

CREATE VIEW IF NOT EXISTS skipped {{.OnCluster}} AS
SELECT id, tenant, time, app, role, pipeline, reason, stored
FROM standing
WHERE kind IN ('sampled_out', 'shed', 'filtered');

-- An outcome counts under the day and app of its identity, so that each row adds up. A replica
-- that lags can have an outcome before its identity.
CREATE VIEW IF NOT EXISTS funnel {{.OnCluster}} AS
SELECT day, tenant, app, greatest(countIf(step = 'received'), countIf(step != 'received')) AS received,
    countIf(step = 'result') AS finished, countIf(step = 'dead') AS dead_letters,
    countIf(step = 'sampled_out') AS sampled_out, countIf(step = 'shed') AS shed, countIf(step = 'filtered') AS filtered,
    toUInt64(received - countIf(step != 'received')) AS pending
FROM
(
    SELECT toDate(first_seen) AS day, toString(tenant) AS tenant, toString(first_app) AS app, toString(kind) AS step
    FROM standing
    WHERE role = 'live'
    UNION ALL
    SELECT toDate(first_seen), toString(tenant), toString(app), 'received'
    FROM identities FINAL
    WHERE live AND first_seen >= assumeNotNull((SELECT start FROM retention_start))
)
GROUP BY day, tenant, app;
