-- Each alerter's claim to be the one that acts. Its row with the highest number counts.
CREATE TABLE IF NOT EXISTS alert_leases {{.OnCluster}}
(
    holder UInt64,
    number UInt64,
    expires DateTime64(3, 'UTC')
)
ENGINE = {{.Versioned "number"}}
ORDER BY holder
TTL toDateTime(expires) + INTERVAL 1 DAY;

-- What fires and what is still to be sent. The highest version counts. It holds no text of an answer.
CREATE TABLE IF NOT EXISTS alert_state {{.OnCluster}}
(
    version UInt64,
    state String
)
ENGINE = {{.Versioned "version"}}
ORDER BY tuple();

-- The keys of the answers that a rule took in one pass. Only the passes that the state names count.
CREATE TABLE IF NOT EXISTS alert_marks {{.OnCluster}}
(
    pass UInt64,
    key UUID CODEC(NONE),
    marked DateTime('UTC') DEFAULT now()
)
ENGINE = {{.Engine "MergeTree"}}
ORDER BY (pass, key)
TTL marked + INTERVAL 30 DAY;
