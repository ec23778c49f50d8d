-- What people said of answers, in the order of saying. Rows are never changed. An undo has the key
-- and the time of the row that it takes back. A row may come before its answer's result.
CREATE TABLE IF NOT EXISTS remarks {{.OnCluster}}
(
    -- The key of the answer's live identity.
    key UUID CODEC(NONE),
    tenant LowCardinality(String),
    id String,
    -- As in identities, or the time of writing if the store had not met the id.
    first_seen DateTime('UTC'),
    given DateTime64(9, 'UTC'),
    action Enum8('label' = 1, 'withdraw' = 2, 'skip' = 3, 'undo' = 4),
    hallucinated Bool,
    spans Array(Tuple(start UInt32, end UInt32)),
    -- Set if the answer was drawn at random: the filters of the draw, as a query string.
    sample Nullable(String),
    source LowCardinality(String)
)
ENGINE = {{.Engine "MergeTree"}}
PARTITION BY toDate(first_seen)
ORDER BY (key, given);

-- One row for each answer that is labelled or was skipped. Its history starts at its last withdrawal.
-- To have been drawn is a fact about the answer, so a later label keeps the earlier draws.
CREATE VIEW IF NOT EXISTS reviewed {{.OnCluster}} AS
SELECT key, tenant, id, withdrawn < last_label AS labelled, said.1 AS hallucinated, said.2 AS spans, toString(said.3) AS source,
    if(labelled, last_label, last_skip) AS time,
    arrayDistinct(arrayMap(draw -> draw.2, arrayFilter(draw -> draw.1 > withdrawn, draws))) AS samples
FROM
(
    SELECT key, toString(any(tenant)) AS tenant, any(id) AS id,
        maxIf(given, action = 'withdraw') AS withdrawn,
        maxIf(given, action = 'label') AS last_label,
        maxIf(given, action = 'skip') AS last_skip,
        argMaxIf((hallucinated, spans, source), given, action = 'label') AS said,
        groupArrayIf((given, assumeNotNull(sample)), sample IS NOT NULL) AS draws
    FROM remarks
    WHERE first_seen >= assumeNotNull((SELECT start FROM retention_start))
        AND (key, given) NOT IN (SELECT key, given FROM remarks WHERE action = 'undo')
    GROUP BY key
)
WHERE withdrawn < greatest(last_label, last_skip);

CREATE VIEW IF NOT EXISTS feedback {{.OnCluster}} AS
SELECT id, tenant, hallucinated, spans, time, toBool(notEmpty(samples)) AS random, source
FROM reviewed
WHERE labelled;
