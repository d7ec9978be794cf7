-- Times are Unix milliseconds, where 0 means never; so are durations.
-- A namespace is named by its full path with a final slash, and the root is ''.

-- +goose Up
CREATE TABLE namespaces (
    path TEXT NOT NULL PRIMARY KEY
) STRICT;

CREATE TABLE mounts (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    namespace    TEXT NOT NULL REFERENCES namespaces (path) ON DELETE CASCADE,
    path         TEXT NOT NULL,
    generation   INTEGER NOT NULL,
    description  TEXT NOT NULL,
    max_versions INTEGER NOT NULL DEFAULT 0,
    cas_required INTEGER NOT NULL DEFAULT 0,
    delete_after INTEGER NOT NULL DEFAULT 0,
    UNIQUE (namespace, path)
) STRICT;

-- A KV v1 secret is stored as one with a single version.
CREATE TABLE secrets (
    mount_id        INTEGER NOT NULL REFERENCES mounts (id) ON DELETE CASCADE,
    name            TEXT NOT NULL,
    current_version INTEGER NOT NULL,
    oldest_version  INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER NOT NULL,
    max_versions    INTEGER NOT NULL,
    cas_required    INTEGER NOT NULL,
    delete_after    INTEGER NOT NULL,
    custom          TEXT NOT NULL, -- a JSON object, or empty
    PRIMARY KEY (mount_id, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE versions (
    mount_id   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    version    INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    deleted_at INTEGER NOT NULL, -- may be in the future
    sealed     BLOB,             -- NULL once destroyed
    PRIMARY KEY (mount_id, name, version),
    FOREIGN KEY (mount_id, name) REFERENCES secrets (mount_id, name) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;

CREATE TABLE policies (
    namespace TEXT NOT NULL REFERENCES namespaces (path) ON DELETE CASCADE,
    name      TEXT NOT NULL,
    rules     TEXT NOT NULL,
    PRIMARY KEY (namespace, name)
) STRICT;

CREATE TABLE tokens (
    hash         TEXT NOT NULL PRIMARY KEY,
    accessor     TEXT NOT NULL UNIQUE,
    namespace    TEXT NOT NULL REFERENCES namespaces (path) ON DELETE CASCADE,
    parent       TEXT REFERENCES tokens (hash) ON DELETE CASCADE,
    root_key     TEXT NOT NULL, -- the service key that it descends from, if any
    path         TEXT NOT NULL,
    display_name TEXT NOT NULL,
    policies     TEXT NOT NULL, -- comma-separated
    meta         TEXT NOT NULL, -- JSON
    renewable    INTEGER NOT NULL,
    uses_left    INTEGER NOT NULL, -- 0 for no limit
    ttl          INTEGER NOT NULL,
    max_ttl      INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX tokens_by_parent ON tokens (parent);

CREATE TABLE users (
    namespace     TEXT NOT NULL REFERENCES namespaces (path) ON DELETE CASCADE,
    name          TEXT NOT NULL,
    password_hash TEXT NOT NULL,
    policies      TEXT NOT NULL,
    ttl           INTEGER NOT NULL,
    max_ttl       INTEGER NOT NULL,
    PRIMARY KEY (namespace, name)
) STRICT;

CREATE TABLE wrapped (
    hash       TEXT NOT NULL PRIMARY KEY,
    path       TEXT NOT NULL,
    sealed     BLOB NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

INSERT INTO namespaces VALUES ('');
INSERT INTO mounts (namespace, path, generation, description) VALUES ('', 'secret/', 2, 'Versioned key-value secrets');
