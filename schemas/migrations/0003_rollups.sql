-- For each minute of attempts: its rows, and a number that changes whenever its standing rows can. That is the sum
-- of the serials of its own rows, of the rows that name a rival in it, and of the minutes in which its rows name one.
CREATE VIEW IF NOT EXISTS minute_versions {{.OnCluster}} AS
SELECT touched AS minute, if(touched = subject, own_rows, 0) AS rows, if(touched = subject, all_serials, own_serials) AS version
FROM
(
    SELECT arrayJoin(arrayDistinct(arrayPushBack(named, written))) AS subject, sum(serials) AS all_serials,
        sumIf(n, written = subject) AS own_rows, sumIf(serials, written = subject) AS own_serials,
        groupArrayIf(written, written != subject) AS namers
    FROM
    (
        SELECT intDiv(attempt, 257698037760) AS written, intDiv(rivals, 257698037760) AS named, count() AS n, sum(serial) AS serials
        FROM outcomes
        GROUP BY written, named
    )
    GROUP BY subject
)
ARRAY JOIN arrayDistinct(arrayPushBack(namers, subject)) AS touched;

-- A rollup sums up the standing outcomes of one minute, hour or day of attempts. Its row here is written after its
-- cells, and neither ever changes. It counts only while its version is current and none of its outcomes has expired.
CREATE TABLE IF NOT EXISTS rollups {{.OnCluster}}
(
    -- Its time in seconds, and then 32 random bits.
    build UInt64,
    start UInt32,
    minutes UInt32,
    version UInt64,
    cells UInt64,
    -- That of its finer cells, a minute or an hour. It has the same outcomes again in cells of an hour or a day.
    grain Int64,
    earliest_seen DateTime('UTC'),
    -- The starts of the hours that its event times fall in.
    hours Array(Int64),
    -- The tags that have too many values to be kept in its cells.
    wide_tags Array(String),
    -- The minutes in which its rows name rivals.
    named Array(UInt32),
    -- The serials of its rows that do not stand.
    losers Array(UInt64)
)
ENGINE = {{.Engine "MergeTree"}}
ORDER BY build
SETTINGS index_granularity = 64;

-- The n outcomes of a rollup that agree in each column up to tags.
CREATE TABLE IF NOT EXISTS rollup_cells {{.OnCluster}}
(
    build UInt64,
    -- The cell covers the event times from at, for so many seconds.
    grain Int64,
    at Int64,
    kind Enum8('result' = 1, 'dead' = 2, 'sampled_out' = 3, 'shed' = 4, 'filtered' = 5),
    role LowCardinality(String),
    pipeline LowCardinality(String),
    revision LowCardinality(String),
    tenant LowCardinality(String),
    app LowCardinality(String),
    model LowCardinality(String),
    verdict LowCardinality(String),
    risk LowCardinality(String),
    grade UInt8,
    changed Bool,
    repaired Bool,
    first_day Date,
    first_app LowCardinality(String),
    stage_names Array(LowCardinality(String)),
    tags Map(LowCardinality(String), LowCardinality(String)),

    n UInt64,
    first DateTime64(9, 'UTC'),
    last DateTime64(9, 'UTC'),
    latency_bins Array(UInt8),
    latency_counts Array(UInt32),
    metric_sums Map(String, Float64),
    metric_counts Map(String, UInt64),
    stage_waits Array(Float64),
    stage_runs Array(Float64),
    -- The earliest.
    first_seen DateTime('UTC')
)
ENGINE = {{.Engine "MergeTree"}}
PARTITION BY build
ORDER BY (grain, role, at, app)
SETTINGS index_granularity = 4096;
