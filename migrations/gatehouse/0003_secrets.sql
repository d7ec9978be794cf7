-- +goose Up

-- Tokens for the secrets service. The holder is a session's hash or "task:ID";
-- a token with neither waits to be revoked.
CREATE TABLE secret_tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    connection TEXT NOT NULL,
    holder     TEXT NOT NULL,
    user_id    INTEGER NOT NULL,
    sealed     BLOB NOT NULL,
    policies   TEXT NOT NULL,    -- those it was issued with; empty if the person signed in
    obtained   INTEGER NOT NULL, -- 0 if it was pasted, and so is not ours to revoke
    renew_at   INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
CREATE INDEX secret_tokens_by_holder ON secret_tokens (holder);

-- Policies that an admin gave one person, in place of their roles' own.
CREATE TABLE secret_grants (
    connection TEXT NOT NULL,
    user_id    INTEGER NOT NULL REFERENCES users (id),
    policies   TEXT NOT NULL,
    PRIMARY KEY (connection, user_id)
) STRICT;

-- A move, copy or deletion of many secrets.
CREATE TABLE secret_tasks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    connection  TEXT NOT NULL,
    user_id     INTEGER NOT NULL REFERENCES users (id),
    kind        TEXT NOT NULL,
    namespace   TEXT NOT NULL,
    source      TEXT NOT NULL,
    destination TEXT NOT NULL,
    overwrite   INTEGER NOT NULL,
    lossy       INTEGER NOT NULL,
    unlisted    INTEGER NOT NULL, -- folders that could not be listed, and were left
    state       TEXT NOT NULL,
    note        TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE secret_task_items (
    task_id  INTEGER NOT NULL REFERENCES secret_tasks (id) ON DELETE CASCADE,
    name     TEXT NOT NULL, -- relative to the source
    outcome  TEXT NOT NULL DEFAULT 'pending',
    note     TEXT NOT NULL DEFAULT '',
    base     INTEGER NOT NULL DEFAULT -1,
    verified INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (task_id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX secret_task_items_by_outcome ON secret_task_items (task_id, outcome);

-- One-time links. The service holds the content; this is who made each, and its fate.
CREATE TABLE secret_shares (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    digest     TEXT NOT NULL UNIQUE,
    connection TEXT NOT NULL,
    user_id    INTEGER NOT NULL REFERENCES users (id),
    label      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    opened_at  INTEGER NOT NULL DEFAULT 0
) STRICT;
