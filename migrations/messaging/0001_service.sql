-- The built-in messaging service. Times are Unix milliseconds; 0 means never.

-- +goose Up
-- The one app, and its one integration: web chat.
CREATE TABLE app (
    id             TEXT NOT NULL PRIMARY KEY,
    integration_id TEXT NOT NULL
) STRICT;
INSERT INTO app VALUES (lower(hex(randomblob(12))), lower(hex(randomblob(12))));

CREATE TABLE users (
    id              TEXT NOT NULL PRIMARY KEY,
    user_id         TEXT UNIQUE,
    profile         BLOB NOT NULL, -- JSON, without the clients
    conversation_id TEXT NOT NULL DEFAULT '',
    messages        INTEGER NOT NULL DEFAULT 0,
    last_received   INTEGER NOT NULL DEFAULT 0,
    unread          INTEGER NOT NULL DEFAULT 0, -- by the customer
    business_read   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- A client is one visitor's browser.
CREATE TABLE clients (
    id         TEXT NOT NULL PRIMARY KEY,
    owner      TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    token_hash TEXT NOT NULL UNIQUE,
    raw        BLOB NOT NULL, -- JSON
    linked_at  INTEGER NOT NULL,
    seen_at    INTEGER NOT NULL
) STRICT;
CREATE INDEX clients_by_owner ON clients (owner);

-- Notifications are shown in the chat, but are no part of the conversation.
CREATE TABLE messages (
    id           TEXT NOT NULL PRIMARY KEY,
    owner        TEXT NOT NULL REFERENCES users (id) ON DELETE CASCADE,
    received     INTEGER NOT NULL,
    notification INTEGER NOT NULL,
    undelivered  INTEGER NOT NULL,
    send_key     TEXT NOT NULL, -- a visitor's, against double posts
    body         BLOB NOT NULL -- JSON
) STRICT;
CREATE INDEX messages_by_owner ON messages (owner, received);
CREATE INDEX messages_undelivered ON messages (owner) WHERE undelivered = 1;
CREATE INDEX messages_by_key ON messages (owner, send_key) WHERE send_key != '';

CREATE TABLE attachments (
    token      TEXT NOT NULL PRIMARY KEY,
    owner      TEXT REFERENCES users (id) ON DELETE CASCADE,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       INTEGER NOT NULL,
    content    BLOB NOT NULL
) STRICT;
CREATE INDEX attachments_by_owner ON attachments (owner);

CREATE TABLE templates (
    id   TEXT NOT NULL PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    body BLOB NOT NULL
) STRICT;

CREATE TABLE webhooks (
    id     TEXT NOT NULL PRIMARY KEY,
    reach  INTEGER NOT NULL, -- how far inside the network its target may be
    sealed BLOB NOT NULL -- JSON, encrypted for the secret's sake
) STRICT;

CREATE TABLE outbox (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    webhook_id TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    owner      TEXT REFERENCES users (id) ON DELETE CASCADE,
    message_id TEXT REFERENCES messages (id) ON DELETE CASCADE, -- whose content it holds
    kind       TEXT NOT NULL,
    payload    BLOB NOT NULL,
    attempts   INTEGER NOT NULL DEFAULT 0,
    due_at     INTEGER NOT NULL,
    failed_at  INTEGER NOT NULL DEFAULT 0,
    failure    TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX outbox_due ON outbox (webhook_id, failed_at, due_at);
CREATE INDEX outbox_by_owner ON outbox (owner);
CREATE INDEX outbox_by_message ON outbox (message_id);
