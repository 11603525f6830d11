-- `change` counts writes, so that a page can ask what is new. `epoch` counts those after which it must ask for all.
CREATE TABLE IF NOT EXISTS counters (change INTEGER NOT NULL, epoch INTEGER NOT NULL);
INSERT INTO counters SELECT 0, abs(random() % 1000000000) WHERE NOT EXISTS (SELECT * FROM counters);

CREATE TABLE IF NOT EXISTS flights (
    id TEXT PRIMARY KEY,
    name TEXT,
    drone TEXT,
    started_unix_s REAL,
    simulated INTEGER,
    line_rate_hz REAL,
    site TEXT,
    survey TEXT,
    placed_unix_s REAL,  -- when site and survey were set: the later wins a merge
    result INTEGER  -- the version that is shown and exported
);

CREATE TABLE IF NOT EXISTS results (
    key INTEGER PRIMARY KEY,
    flight TEXT NOT NULL,
    version TEXT NOT NULL,  -- 'flown', or a digest of what `detect` found
    model TEXT,
    strips BLOB,  -- STRIP_DTYPE records; NULL until the files are imported
    made_unix_s REAL,
    UNIQUE (flight, version)
);

CREATE TABLE IF NOT EXISTS alerts (
    key INTEGER PRIMARY KEY,
    result INTEGER NOT NULL,
    id INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    exact INTEGER NOT NULL,  -- from a file; the radio rounds its numbers
    ended INTEGER NOT NULL,
    merged_into INTEGER,
    unix_s REAL,
    polymer TEXT NOT NULL,
    confidence REAL NOT NULL,
    lat_deg REAL,
    lon_deg REAL,
    error_m REAL,
    area_m2 REAL,
    length_m REAL,
    ins_mode INTEGER,
    line INTEGER NOT NULL,
    sample INTEGER NOT NULL,
    pixels INTEGER NOT NULL,
    colour TEXT,
    first_line INTEGER NOT NULL,
    first_sample INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    last_sample INTEGER NOT NULL,
    -- What the edits add up to.
    verdict TEXT,
    checked_polymer TEXT,
    collected INTEGER NOT NULL DEFAULT 0,
    note TEXT NOT NULL DEFAULT '',
    change INTEGER NOT NULL,
    UNIQUE (result, id)
);
CREATE INDEX IF NOT EXISTS alerts_by_change ON alerts (change);

-- Apart from the alerts, because they are large and may arrive first.
CREATE TABLE IF NOT EXISTS attachments (
    result INTEGER NOT NULL,
    id INTEGER NOT NULL,
    kind TEXT NOT NULL,  -- 'spectrum' (float32) or 'picture'
    exact INTEGER NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (result, id, kind)
);

-- Append-only: an undo is one more edit, so that it too reaches a store that this one is merged into.
CREATE TABLE IF NOT EXISTS edits (
    result INTEGER NOT NULL,
    id INTEGER NOT NULL,
    field TEXT NOT NULL,
    unix_s REAL NOT NULL,
    value,
    previous,
    PRIMARY KEY (result, id, field, unix_s)
);

CREATE TABLE IF NOT EXISTS track (
    flight TEXT NOT NULL,
    time_s REAL NOT NULL,
    lat_deg REAL NOT NULL,
    lon_deg REAL NOT NULL,
    yaw_deg REAL NOT NULL,
    swath_m REAL NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (flight, time_s)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS track_by_change ON track (change);

CREATE TABLE IF NOT EXISTS drones (name TEXT PRIMARY KEY, flight TEXT, heard_unix_s REAL NOT NULL, health TEXT NOT NULL);
