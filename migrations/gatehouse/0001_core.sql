-- Times are Unix milliseconds; 0 means never.

-- +goose Up
CREATE TABLE data_keys (
    purpose TEXT NOT NULL PRIMARY KEY,
    wrapped BLOB NOT NULL
) STRICT;

CREATE TABLE preferences (
    name   TEXT NOT NULL PRIMARY KEY,
    sealed BLOB NOT NULL
) STRICT;

-- People are disabled, never deleted, so other tables may refer to them freely.
CREATE TABLE users (
    id            INTEGER PRIMARY KEY,
    email         TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    roles         TEXT NOT NULL, -- comma-separated
    password_hash TEXT NOT NULL DEFAULT '', -- empty until an invitation is accepted
    created_at    INTEGER NOT NULL,
    signed_in_at  INTEGER NOT NULL DEFAULT 0,
    disabled_at   INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE sessions (
    token_hash   TEXT NOT NULL PRIMARY KEY,
    user_id      INTEGER NOT NULL REFERENCES users (id),
    data         BLOB NOT NULL,
    address      TEXT NOT NULL,
    user_agent   TEXT NOT NULL,
    created_at   INTEGER NOT NULL,
    last_seen_at INTEGER NOT NULL,
    expires_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_user ON sessions (user_id);

-- One-time links: set-up (no user yet), invitation and password reset.
CREATE TABLE links (
    token_hash TEXT NOT NULL PRIMARY KEY,
    user_id    INTEGER REFERENCES users (id),
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE audit_entries (
    id         INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    address    TEXT NOT NULL,
    area       TEXT NOT NULL,
    action     TEXT NOT NULL,
    target     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    outcome    TEXT NOT NULL,
    mac        BLOB NOT NULL
) STRICT;

-- Credentials that other programs present to the built-in services.
CREATE TABLE service_keys (
    id          TEXT NOT NULL PRIMARY KEY,
    service     TEXT NOT NULL,
    secret_hash TEXT NOT NULL UNIQUE,
    sealed      BLOB NOT NULL,
    created_at  INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL
) STRICT;
