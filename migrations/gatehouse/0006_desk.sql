-- What the areas do for each other.

-- +goose Up
-- A check of secrets' health. Neither values nor their hashes are stored.
CREATE TABLE secret_checks (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    connection TEXT NOT NULL,
    user_id    INTEGER NOT NULL REFERENCES users (id),
    session    TEXT NOT NULL, -- whose token it reads with
    namespace  TEXT NOT NULL,
    path       TEXT NOT NULL,
    stale_days INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    running    INTEGER NOT NULL DEFAULT 1,
    tally      BLOB NOT NULL -- JSON
) STRICT;

CREATE TABLE secret_weaknesses (
    check_id INTEGER NOT NULL REFERENCES secret_checks (id) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    path     TEXT NOT NULL,
    key      TEXT NOT NULL,
    flaw     TEXT NOT NULL,
    detail   TEXT NOT NULL,
    PRIMARY KEY (check_id, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE notice_runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    user_id    INTEGER NOT NULL REFERENCES users (id),
    batch_id   INTEGER NOT NULL,
    via        TEXT NOT NULL,
    company    TEXT NOT NULL,
    problem    TEXT NOT NULL DEFAULT '', -- why it is waiting
    created_at INTEGER NOT NULL
) STRICT;

-- A run's notices are in the order of its batch's documents.
CREATE TABLE notices (
    id         INTEGER PRIMARY KEY,
    run_id     INTEGER NOT NULL REFERENCES notice_runs (id) ON DELETE CASCADE,
    email      TEXT NOT NULL,
    breaches   TEXT NOT NULL,
    exposed    TEXT NOT NULL,
    state      TEXT NOT NULL DEFAULT 'waiting',
    reason     TEXT NOT NULL DEFAULT '',
    remote_id  TEXT NOT NULL DEFAULT '',
    changed_at INTEGER NOT NULL DEFAULT 0,
    recorded   INTEGER NOT NULL DEFAULT 0 -- the findings' history has this state
) STRICT;
CREATE INDEX notices_by_run ON notices (run_id);

-- The latest notice about each finding.
CREATE TABLE notice_findings (
    finding_id INTEGER PRIMARY KEY,
    notice_id  INTEGER NOT NULL REFERENCES notices (id) ON DELETE CASCADE
) STRICT;
CREATE INDEX notice_findings_by_notice ON notice_findings (notice_id);
