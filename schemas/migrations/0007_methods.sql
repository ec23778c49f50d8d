-- Few pipelines give these, so they are read from the result's JSON and cost the others nothing.
CREATE VIEW IF NOT EXISTS triples {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    t.start AS start, t.end AS end, t.subject AS subject, t.relation AS relation, t.object AS object,
    t.label AS label, t.score AS score, t.reason AS reason
FROM results ARRAY JOIN JSONExtract(result_json, 'triples',
    'Array(Tuple(start UInt32, end UInt32, subject String, relation String, object String, label String, score Nullable(Float64), reason String))') AS t;

CREATE VIEW IF NOT EXISTS violations {{.OnCluster}} AS
SELECT id, tenant, time, app, model, tags, pipeline, revision, verdict,
    v.start AS start, v.end AS end, v.type AS type, v.severity AS severity, v.reason AS reason
FROM results ARRAY JOIN JSONExtract(result_json, 'violations',
    'Array(Tuple(start UInt32, end UInt32, type String, severity String, reason String))') AS v;
