-- One row: the earliest first_seen that has not expired.
CREATE OR REPLACE VIEW retention_start AS
SELECT toDateTime(greatest(
    toInt64(max(horizon)),
    if(argMax(seconds, number) = 0, 0, toInt64(now()) - argMax(seconds, number))), 'UTC') AS start
FROM retention;

-- At most one row for each identity. Every documented view reads this one.
CREATE OR REPLACE VIEW standing AS
SELECT *, claims, spans, fact_checks, stages
FROM outcomes
WHERE first_seen >= assumeNotNull((SELECT start FROM retention_start))
    AND failure NOT IN (SELECT supersedes FROM outcomes WHERE supersedes > 0);

CREATE OR REPLACE VIEW all_results AS
SELECT id, tenant, time, app, model, tags, role, pipeline, revision, trace_id, session_id,
    verdict, reason, score, risk, coverage, depth, question, response, corrected, correction_error,
    recheck_verdict, recheck_score, metrics, latency_ms, received, stored,
    claims, spans, fact_checks, stages, result_json, event_json
FROM standing
WHERE NOT dead;

CREATE OR REPLACE VIEW results AS
SELECT * FROM all_results WHERE role = 'live';

CREATE OR REPLACE VIEW claims AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    c.start AS start, c.end AS end, c.text AS text, c.form AS form, c.label AS label,
    c.score AS score, c.decided_by AS decided_by
FROM results ARRAY JOIN claims AS c;

CREATE OR REPLACE VIEW spans AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    s.start AS start, s.end AS end, s.text AS text, s.kind AS kind, s.reason AS reason, s.evidence AS evidence
FROM results ARRAY JOIN spans AS s;

CREATE OR REPLACE VIEW fact_checks AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    f.start AS start, f.end AS end, f.claim AS claim, f.finding AS finding,
    f.confidence AS confidence, f.sources AS sources
FROM results ARRAY JOIN fact_checks AS f;

CREATE OR REPLACE VIEW stage_latencies AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    s.name AS stage, s.version AS version, s.wait_ms AS wait_ms, s.run_ms AS run_ms
FROM results ARRAY JOIN stages AS s;

CREATE OR REPLACE VIEW dead_letters AS
SELECT id, tenant, time, role, pipeline, topic, stage, reason, payload, stored
FROM standing
WHERE dead;
