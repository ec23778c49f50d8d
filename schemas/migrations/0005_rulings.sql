-- Each outcome of a shadow or a replay beside the live one of its event, without their texts.
-- Pairing an identity again replaces its row. A side's content is a hash of the event's texts and the
-- side's correction, or 0 if it changed nothing. Where the live side has not ended, its serial is 0.
CREATE TABLE IF NOT EXISTS pairings {{.OnCluster}}
(
    role LowCardinality(String),
    pipeline LowCardinality(String),
    live_pipeline LowCardinality(String),
    paired DateTime64(6, 'UTC') DEFAULT now64(6),
    -- When the store met the event, and when it met the shadow's copy.
    first_seen DateTime('UTC'),
    shadow_seen DateTime('UTC'),
    -- The order in which pairs are ruled on and counted: first_seen, and then 32 bits of a hash of the id.
    turn UInt64,
    tenant LowCardinality(String),
    id String,
    time DateTime64(9, 'UTC'),
    app LowCardinality(String),
    model LowCardinality(String),
    tags Map(String, String),

    live_attempt UInt64, shadow_attempt UInt64,
    live_key UUID CODEC(NONE), shadow_key UUID CODEC(NONE),
    live_serial UInt64, shadow_serial UInt64,
    live_kind LowCardinality(String), shadow_kind LowCardinality(String),
    live_revision LowCardinality(String), shadow_revision LowCardinality(String),
    -- The versions of its stages and its corrector, and what decided its claims, one to a line.
    live_guides LowCardinality(String), shadow_guides LowCardinality(String),
    live_verdict LowCardinality(String), shadow_verdict LowCardinality(String),
    live_corrects Bool, shadow_corrects Bool,
    live_failed Bool, shadow_failed Bool,
    live_content UInt64, shadow_content UInt64,
    live_kept Float32, shadow_kept Float32,
    live_run_ms Float32, shadow_run_ms Float32,
    live_tokens Float32, shadow_tokens Float32,

    INDEX by_attempt shadow_attempt TYPE minmax GRANULARITY 1
)
ENGINE = {{.Engine "ReplacingMergeTree"}}
PARTITION BY toDate(shadow_seen)
ORDER BY (role, pipeline, shadow_seen, shadow_key);

-- The latest pairing of each identity that has not expired.
CREATE VIEW IF NOT EXISTS pairs {{.OnCluster}} AS
SELECT *
FROM pairings FINAL
WHERE least(first_seen, shadow_seen) >= assumeNotNull((SELECT start FROM retention_start))
SETTINGS do_not_merge_across_partitions_select_final = 1;

-- What a referee made of a content. Any other outcome stands above the referee's own failure.
CREATE TABLE IF NOT EXISTS rulings {{.OnCluster}}
(
    referee LowCardinality(String),
    content UInt64,
    -- Those of the pair for which it was asked.
    tenant LowCardinality(String),
    id String,
    first_seen DateTime('UTC'),
    ruled DateTime64(3, 'UTC'),
    outcome LowCardinality(String),
    reason String
)
ENGINE = {{.Engine "MergeTree"}}
PARTITION BY toDate(first_seen)
ORDER BY (referee, content);
