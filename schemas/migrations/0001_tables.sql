-- The migrations that have run, and the cluster that they ran on, if any.
CREATE TABLE IF NOT EXISTS migrations {{.OnCluster}}
(
    version UInt32,
    cluster String,
    applied DateTime('UTC') DEFAULT now()
)
ENGINE = {{.Engine "MergeTree"}}
ORDER BY version;

-- Each identity that the store has met, kept for ever. Rows with one key merge into one, which
-- has the values of the first to land and the attempts of all. A writer adds its attempt here
-- before it writes the identity's outcome.
CREATE TABLE IF NOT EXISTS identities {{.OnCluster}}
(
    key UUID CODEC(NONE),
    first_seen SimpleAggregateFunction(any, DateTime('UTC')),
    live SimpleAggregateFunction(any, Bool),
    tenant SimpleAggregateFunction(any, String),
    app SimpleAggregateFunction(any, String),
    attempts SimpleAggregateFunction(groupUniqArrayArray, Array(UInt64))
)
ENGINE = {{.Engine "AggregatingMergeTree"}}
ORDER BY key
SETTINGS index_granularity = 256, min_compress_block_size = 4096;

-- How identities ended, in the order of writing. Rows are never changed, and an identity can have
-- several. At most one of those has no rivals, and the others name its attempt among theirs.
CREATE TABLE IF NOT EXISTS outcomes {{.OnCluster}}
(
    -- The write that the row belongs to: its time in seconds, and then 32 random bits.
    attempt UInt64,
    key UUID CODEC(NONE),
    -- Names the row. An insert counts up from a random number.
    serial UInt64 CODEC(Delta, LZ4),
    rivals Array(UInt64),
    contested Bool MATERIALIZED notEmpty(rivals),
    -- As in identities.
    first_seen DateTime('UTC'),
    first_app LowCardinality(String),
    stored DateTime64(3, 'UTC'),
    kind Enum8('result' = 1, 'dead' = 2, 'sampled_out' = 3, 'shed' = 4, 'filtered' = 5),
    -- A higher grade supersedes a lower one.
    grade UInt8,
    -- The length of the JSON or the payload, for readers that size their pages.
    bytes UInt32,

    id String,
    tenant LowCardinality(String),
    role LowCardinality(String),
    pipeline LowCardinality(String),
    time DateTime64(9, 'UTC'),
    app LowCardinality(String),
    reason String,

    received DateTime64(9, 'UTC'),
    revision LowCardinality(String),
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
    changed Bool DEFAULT ifNull(corrected != response, false),
    correction_error String,
    corrector_version LowCardinality(String),
    recheck_verdict LowCardinality(String),
    recheck_score Nullable(Float64),
    metrics Map(String, Float64),
    latency_ms Float64,
    claims Array(Tuple(start UInt32, end UInt32, text String, form String, label String, score Nullable(Float64), decided_by String)),
    spans Array(Tuple(start UInt32, end UInt32, text String, kind String, reason String, evidence Array(Tuple(context Int32, field String, start UInt32, end UInt32)))),
    fact_checks Array(Tuple(start UInt32, end UInt32, claim String, finding String, confidence Float64, sources Array(Tuple(type String, title String, url String, excerpt String)))),
    stages Array(Tuple(name String, version String, wait_ms Float64, run_ms Float64)),
    -- The result and its event, whole. The other columns are copies for SQL to filter and add up.
    result_json String,
    event_json String,

    topic LowCardinality(String),
    stage LowCardinality(String),
    payload String,

    INDEX by_time time TYPE minmax GRANULARITY 1,
    INDEX by_contested contested TYPE minmax GRANULARITY 1,
    INDEX by_tag_value mapValues(tags) TYPE bloom_filter(0.01) GRANULARITY 1,
    -- What the view minute_versions reads in place of the rows. An attempt grows by 60 << 32 in a minute.
    PROJECTION by_minute (
        SELECT intDiv(attempt, 257698037760), intDiv(rivals, 257698037760), count(), sum(serial)
        GROUP BY intDiv(attempt, 257698037760), intDiv(rivals, 257698037760))
)
ENGINE = {{.Engine "MergeTree"}}
PARTITION BY toDate(stored)
ORDER BY (attempt, key)
SETTINGS index_granularity = 1024, index_granularity_bytes = 4194304, merge_max_block_size = 1024,
    min_bytes_for_wide_part = 67108864, non_replicated_deduplication_window = 1000, enable_block_number_column = 1;

-- The retention setting; the highest number is in force. Zero seconds keeps everything. What lies
-- before horizon expired under an earlier setting and does not come back.
CREATE TABLE IF NOT EXISTS retention {{.OnCluster}}
(
    number UInt64,
    seconds Int64,
    horizon DateTime('UTC')
)
ENGINE = {{.Engine "MergeTree"}}
ORDER BY number;
