-- Times are Unix milliseconds; 0 means never. Ids of people, conversations and
-- messages are never reused, so a page left open cannot act on a newcomer.

-- +goose Up
CREATE TABLE inbox_people (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    connection TEXT NOT NULL, -- empty while being erased
    remote_id  TEXT NOT NULL,
    name       TEXT NOT NULL,
    profile_at INTEGER NOT NULL, -- older news of the profile is ignored
    profile    BLOB NOT NULL, -- the API's JSON
    UNIQUE (connection, remote_id)
) STRICT;

-- People who were erased or merged, so that late events cannot bring them back.
CREATE TABLE inbox_departed (
    digest      TEXT NOT NULL PRIMARY KEY, -- of the connection and the remote id
    merged_into INTEGER REFERENCES inbox_people (id) ON DELETE SET NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX inbox_departed_by_survivor ON inbox_departed (merged_into) WHERE merged_into IS NOT NULL;

CREATE TABLE inbox_conversations (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    connection    TEXT NOT NULL,
    person_id     INTEGER NOT NULL REFERENCES inbox_people (id) ON DELETE CASCADE,
    remote_id     TEXT NOT NULL DEFAULT '',
    status        TEXT NOT NULL DEFAULT 'idle', -- idle until it first opens; then open, snoozed or closed
    assignee_id   INTEGER NOT NULL DEFAULT 0,
    snoozed_until INTEGER NOT NULL DEFAULT 0,
    channel       TEXT NOT NULL DEFAULT '',
    last_at       INTEGER NOT NULL DEFAULT 0,
    preview       TEXT NOT NULL DEFAULT '',
    preview_kind  TEXT NOT NULL DEFAULT '',
    incoming      INTEGER NOT NULL DEFAULT 0, -- customer messages so far; inbox_reads is measured against it
    waiting_since INTEGER NOT NULL DEFAULT 0,
    asked_at      INTEGER NOT NULL DEFAULT 0,
    answered_at   INTEGER NOT NULL DEFAULT 0,
    read_at       INTEGER NOT NULL DEFAULT 0, -- by the customer
    known_from    INTEGER NOT NULL, -- fetched messages older than this are history, not news
    cleared_at    INTEGER NOT NULL DEFAULT 0, -- messages up to this time were deleted
    sync_from     INTEGER NOT NULL DEFAULT -1 -- if not negative, fetch the messages back to this time
) STRICT;
CREATE INDEX inbox_conversations_by_person ON inbox_conversations (person_id);
CREATE INDEX inbox_conversations_by_status ON inbox_conversations (connection, status, last_at);
CREATE INDEX inbox_conversations_by_assignee ON inbox_conversations (connection, status, assignee_id, last_at);
CREATE INDEX inbox_conversations_waiting ON inbox_conversations (connection, status, waiting_since) WHERE waiting_since > 0;
CREATE INDEX inbox_conversations_snoozed ON inbox_conversations (snoozed_until) WHERE snoozed_until > 0;
CREATE INDEX inbox_conversations_behind ON inbox_conversations (connection, last_at) WHERE sync_from >= 0;

-- Kept by triggers, so that no page has to count conversations.
CREATE TABLE inbox_counts (
    connection  TEXT NOT NULL,
    status      TEXT NOT NULL,
    assignee_id INTEGER NOT NULL,
    channel     TEXT NOT NULL,
    total       INTEGER NOT NULL,
    waiting     INTEGER NOT NULL,
    PRIMARY KEY (connection, status, assignee_id, channel)
) STRICT, WITHOUT ROWID;

-- A conversation is inserted idle, and idle ones are not counted.
-- +goose StatementBegin
CREATE TRIGGER inbox_count_change AFTER UPDATE ON inbox_conversations
WHEN old.connection != new.connection OR old.status != new.status OR old.assignee_id != new.assignee_id
    OR old.channel != new.channel OR (old.waiting_since > 0) != (new.waiting_since > 0)
BEGIN
    UPDATE inbox_counts SET total = total - 1, waiting = waiting - (old.waiting_since > 0)
    WHERE connection = old.connection AND status = old.status AND assignee_id = old.assignee_id AND channel = old.channel;
    INSERT INTO inbox_counts SELECT new.connection, new.status, new.assignee_id, new.channel, 1, new.waiting_since > 0
    WHERE new.status != 'idle'
    ON CONFLICT DO UPDATE SET total = total + 1, waiting = waiting + excluded.waiting;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER inbox_count_removal AFTER DELETE ON inbox_conversations
BEGIN
    UPDATE inbox_counts SET total = total - 1, waiting = waiting - (old.waiting_since > 0)
    WHERE connection = old.connection AND status = old.status AND assignee_id = old.assignee_id AND channel = old.channel;
END;
-- +goose StatementEnd

CREATE TABLE inbox_messages (
    id              INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation_id INTEGER NOT NULL REFERENCES inbox_conversations (id) ON DELETE CASCADE,
    remote_id       TEXT NOT NULL, -- empty until the service has the message
    send_key        TEXT NOT NULL, -- names a reply or note across attempts
    kind            TEXT NOT NULL, -- customer, agent, note or event
    author_id       INTEGER NOT NULL,
    sent_at         INTEGER NOT NULL,
    state           TEXT NOT NULL,
    reason          TEXT NOT NULL DEFAULT '',
    attempts        INTEGER NOT NULL DEFAULT 0,
    file_id         INTEGER NOT NULL DEFAULT 0, -- in inbox_file_chunks, until it is uploaded
    link_id         INTEGER NOT NULL DEFAULT 0, -- of the one-time link that it carries
    sealed          BLOB, -- the content with that link's token, encrypted, until it is sent
    words           TEXT NOT NULL, -- what search finds
    content         BLOB NOT NULL -- the API's JSON
) STRICT;
CREATE INDEX inbox_messages_by_time ON inbox_messages (conversation_id, sent_at);
CREATE UNIQUE INDEX inbox_messages_by_remote_id ON inbox_messages (conversation_id, remote_id) WHERE remote_id != '';
CREATE UNIQUE INDEX inbox_messages_by_key ON inbox_messages (conversation_id, send_key) WHERE send_key != '';
CREATE INDEX inbox_messages_unsent ON inbox_messages (conversation_id) WHERE state = 'sending';
CREATE INDEX inbox_messages_by_file ON inbox_messages (file_id) WHERE file_id != 0;

-- Attachments that wait to be sent, in pieces so that no write is long.
CREATE TABLE inbox_file_chunks (
    file_id    INTEGER NOT NULL,
    position   INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    content    BLOB NOT NULL,
    PRIMARY KEY (file_id, position)
) STRICT;

-- The terms are made in Go; the rowids are those of messages and of people.
-- Short prefixes have an index, since they would merge the lists of many words.
CREATE VIRTUAL TABLE inbox_message_terms USING fts5(terms, tokenize = 'ascii', columnsize = 0, prefix = '2 3');
CREATE VIRTUAL TABLE inbox_person_terms USING fts5(terms, tokenize = 'ascii', columnsize = 0, prefix = '2 3');
INSERT INTO inbox_message_terms (inbox_message_terms, rank) VALUES ('secure-delete', 1);
INSERT INTO inbox_person_terms (inbox_person_terms, rank) VALUES ('secure-delete', 1);

-- +goose StatementBegin
CREATE TRIGGER inbox_message_removal AFTER DELETE ON inbox_messages
BEGIN
    DELETE FROM inbox_message_terms WHERE rowid = old.id;
    DELETE FROM inbox_file_chunks WHERE file_id = old.file_id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER inbox_message_blanking AFTER UPDATE OF words ON inbox_messages WHEN new.words = '' AND old.words != ''
BEGIN
    DELETE FROM inbox_message_terms WHERE rowid = old.id;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER inbox_person_removal AFTER DELETE ON inbox_people
BEGIN
    DELETE FROM inbox_person_terms WHERE rowid = old.id;
END;
-- +goose StatementEnd

-- Delivery news that arrived ahead of its message or notification.
CREATE TABLE inbox_receipts (
    connection TEXT NOT NULL,
    remote_id  TEXT NOT NULL,
    state      TEXT NOT NULL,
    code       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (connection, remote_id, state)
) STRICT, WITHOUT ROWID;

CREATE TABLE inbox_reads (
    conversation_id INTEGER NOT NULL REFERENCES inbox_conversations (id) ON DELETE CASCADE,
    user_id         INTEGER NOT NULL,
    incoming        INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, user_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE inbox_tags (
    conversation_id INTEGER NOT NULL REFERENCES inbox_conversations (id) ON DELETE CASCADE,
    tag             TEXT NOT NULL,
    PRIMARY KEY (conversation_id, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX inbox_tags_by_tag ON inbox_tags (tag);

CREATE TABLE inbox_mentions (
    conversation_id INTEGER NOT NULL REFERENCES inbox_conversations (id) ON DELETE CASCADE,
    user_id         INTEGER NOT NULL,
    seen            INTEGER NOT NULL,
    PRIMARY KEY (conversation_id, user_id)
) STRICT, WITHOUT ROWID;
CREATE INDEX inbox_mentions_by_user ON inbox_mentions (user_id, seen);

CREATE TABLE inbox_drafts (
    conversation_id INTEGER NOT NULL REFERENCES inbox_conversations (id) ON DELETE CASCADE,
    user_id         INTEGER NOT NULL,
    kind            TEXT NOT NULL,
    content         BLOB NOT NULL, -- JSON
    PRIMARY KEY (conversation_id, user_id, kind)
) STRICT;

CREATE TABLE inbox_notifications (
    id         INTEGER PRIMARY KEY,
    connection TEXT NOT NULL,
    person_id  INTEGER NOT NULL REFERENCES inbox_people (id) ON DELETE CASCADE,
    send_key   TEXT NOT NULL UNIQUE,
    remote_id  TEXT NOT NULL DEFAULT '',
    author     TEXT NOT NULL,
    channel    TEXT NOT NULL,
    words      TEXT NOT NULL,
    state      TEXT NOT NULL,
    reason     TEXT NOT NULL DEFAULT '',
    sent_at    INTEGER NOT NULL
) STRICT;
CREATE INDEX inbox_notifications_by_person ON inbox_notifications (person_id);
CREATE INDEX inbox_notifications_by_remote_id ON inbox_notifications (connection, remote_id);

-- For reports: a case runs from a customer's message to the next closing.
CREATE TABLE inbox_cases (
    id              INTEGER PRIMARY KEY,
    connection      TEXT NOT NULL,
    conversation_id INTEGER REFERENCES inbox_conversations (id) ON DELETE SET NULL,
    opened_at       INTEGER NOT NULL,
    answered_at     INTEGER NOT NULL DEFAULT 0,
    answered_by     INTEGER NOT NULL DEFAULT 0,
    closed_at       INTEGER NOT NULL DEFAULT 0,
    closed_by       INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX inbox_cases_by_conversation ON inbox_cases (conversation_id, closed_at);

CREATE TABLE inbox_volume (
    connection TEXT NOT NULL,
    day        INTEGER NOT NULL, -- since 1970, in UTC
    kind       TEXT NOT NULL,
    author_id  INTEGER NOT NULL,
    messages   INTEGER NOT NULL,
    PRIMARY KEY (connection, day, kind, author_id)
) STRICT, WITHOUT ROWID;

-- Our webhook on each service that has been connected.
CREATE TABLE inbox_hooks (
    connection TEXT NOT NULL PRIMARY KEY,
    remote_id  TEXT NOT NULL,
    sealed     BLOB NOT NULL, -- the secret
    alive_at   INTEGER NOT NULL, -- when events were last known to reach us
    gap_from   INTEGER NOT NULL,
    gap_until  INTEGER NOT NULL
) STRICT;

-- The latest webhook calls, without their content.
CREATE TABLE inbox_events (
    id          INTEGER PRIMARY KEY,
    received_at INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    outcome     TEXT NOT NULL
) STRICT;
