-- One row for each identity that the store has met, kept for ever. It is written before the
-- identity's outcome, and first_seen says where in outcomes to look for that.
CREATE TABLE IF NOT EXISTS identities
(
    key UUID CODEC(NONE),
    first_seen DateTime('UTC'),
    live Bool,
    tenant LowCardinality(String)
)
ENGINE = MergeTree
ORDER BY key
SETTINGS index_granularity = 256, min_compress_block_size = 4096, non_replicated_deduplication_window = 1000;

-- How each identity ended: a result or a dead letter. Rows are never changed. A failed outcome has
-- a number in failure, and the row that replaces it repeats that number in supersedes, so one
-- write both adds the new row and hides the old.
CREATE TABLE IF NOT EXISTS outcomes
(
    key UUID,
    first_seen DateTime('UTC'),
    stored DateTime64(3, 'UTC'),
    -- 0: an error or a dead letter; 1: a verdict whose correction or recheck failed; 2: complete.
    grade UInt8,
    failure UInt64,
    supersedes UInt64,
    dead Bool,

    id String,
    tenant LowCardinality(String),
    role LowCardinality(String),
    pipeline LowCardinality(String),
    time DateTime64(9, 'UTC'),
    reason String,

    received DateTime64(9, 'UTC'),
    revision LowCardinality(String),
    app LowCardinality(String),
    model LowCardinality(String),
    trace_id String,
    session_id String,
    tags Map(String, String),
    verdict LowCardinality(String),
    score Nullable(Float64),
    risk LowCardinality(String),
    coverage Float64,
    depth LowCardinality(String),
    question String,
    response String,
    corrected Nullable(String),
    correction_error String,
    recheck_verdict LowCardinality(String),
    recheck_score Nullable(Float64),
    metrics Map(String, Float64),
    latency_ms Float64,
    -- The result and its event, whole. The other columns are copies for SQL to filter and add up.
    result_json String,
    event_json String,

    claims Array(Tuple(start UInt32, end UInt32, text String, form String, label String, score Nullable(Float64), decided_by String))
        MATERIALIZED JSONExtract(result_json, 'claims', 'Array(Tuple(start UInt32, end UInt32, text String, form String, label String, score Nullable(Float64), decided_by String))'),
    spans Array(Tuple(start UInt32, end UInt32, text String, kind String, reason String, evidence Array(Tuple(context Int32, field String, start UInt32, end UInt32))))
        MATERIALIZED JSONExtract(result_json, 'spans', 'Array(Tuple(start UInt32, end UInt32, text String, kind String, reason String, evidence Array(Tuple(context Int32, field String, start UInt32, end UInt32))))'),
    fact_checks Array(Tuple(start UInt32, end UInt32, claim String, finding String, confidence Float64, sources Array(Tuple(type String, title String, url String, excerpt String))))
        MATERIALIZED JSONExtract(result_json, 'fact_checks', 'Array(Tuple(start UInt32, end UInt32, claim String, finding String, confidence Float64, sources Array(Tuple(type String, title String, url String, excerpt String))))'),
    stages Array(Tuple(name String, version String, wait_ms Float64, run_ms Float64))
        MATERIALIZED JSONExtract(result_json, 'stages', 'Array(Tuple(name String, version String, wait_ms Float64, run_ms Float64))'),

    topic LowCardinality(String),
    stage LowCardinality(String),
    payload String,

    INDEX by_time time TYPE minmax GRANULARITY 1,
    INDEX by_supersedes supersedes TYPE minmax GRANULARITY 1
)
ENGINE = MergeTree
PARTITION BY toDate(first_seen)
ORDER BY (first_seen, key)
SETTINGS index_granularity = 1024, index_granularity_bytes = 4194304, merge_max_block_size = 1024,
    min_bytes_for_wide_part = 67108864, non_replicated_deduplication_window = 1000;

-- The retention setting; the highest number is in force. Zero seconds keeps everything. What lies
-- before horizon expired under an earlier setting and does not come back.
CREATE TABLE IF NOT EXISTS retention
(
    number UInt64,
    seconds Int64,
    horizon DateTime('UTC')
)
ENGINE = MergeTree
ORDER BY number;
