-- +goose Up
CREATE TABLE document_templates (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    connection TEXT NOT NULL,
    file_id    TEXT NOT NULL, -- on the service
    name       TEXT NOT NULL,
    owner_id   INTEGER NOT NULL,
    uploaded   INTEGER NOT NULL, -- we put the file there, and so may delete it
    UNIQUE (connection, file_id)
) STRICT;

CREATE TABLE document_versions (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    template_id INTEGER NOT NULL REFERENCES document_templates (id) ON DELETE CASCADE,
    number      INTEGER NOT NULL,
    remote_id   TEXT NOT NULL,
    author      TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    tags        TEXT NOT NULL, -- JSON; the service's own, if we cannot read the file
    content     BLOB NOT NULL, -- our copy for checks and previews; may be empty
    UNIQUE (template_id, number)
) STRICT;

-- The folders that we made for a person.
CREATE TABLE document_folders (
    connection TEXT NOT NULL,
    remote_id  TEXT NOT NULL,
    parent_id  TEXT NOT NULL, -- empty for the person's own top folder
    owner_id   INTEGER NOT NULL,
    name       TEXT NOT NULL,
    PRIMARY KEY (connection, remote_id)
) STRICT;

CREATE TABLE document_batches (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    connection    TEXT NOT NULL,
    owner_id      INTEGER NOT NULL,
    owner         TEXT NOT NULL, -- the address
    created_at    INTEGER NOT NULL,
    state         TEXT NOT NULL DEFAULT 'draft', -- draft, running, finished or deleting
    version_id    INTEGER NOT NULL,
    title         TEXT NOT NULL,
    source        TEXT NOT NULL, -- the name of the data
    template_file TEXT NOT NULL,
    remote_version TEXT NOT NULL,
    settings      TEXT NOT NULL, -- JSON
    destination   TEXT NOT NULL DEFAULT '', -- the folder, once it exists
    problem       TEXT NOT NULL DEFAULT '', -- why it is waiting
    counts        TEXT NOT NULL DEFAULT '{}' -- JSON: its rows by state
) STRICT;
CREATE INDEX document_batches_by_owner ON document_batches (connection, owner_id);
CREATE INDEX document_batches_by_state ON document_batches (state);

-- A draft's data as it was given, until the draft is sent.
CREATE TABLE document_sources (
    batch_id INTEGER PRIMARY KEY REFERENCES document_batches (id) ON DELETE CASCADE,
    content  BLOB NOT NULL
) STRICT;

-- One request to the service, stored before it is made.
CREATE TABLE document_chunks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    batch_id    INTEGER NOT NULL REFERENCES document_batches (id) ON DELETE CASCADE,
    request_key TEXT NOT NULL,
    sent_at     INTEGER NOT NULL,
    remote_id   TEXT NOT NULL DEFAULT '', -- empty until the service has acknowledged it
    settled     INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX document_chunks_by_batch ON document_chunks (batch_id, settled);
CREATE INDEX document_chunks_by_remote ON document_chunks (remote_id);

CREATE TABLE document_rows (
    id       INTEGER PRIMARY KEY,
    batch_id INTEGER NOT NULL REFERENCES document_batches (id),
    line     INTEGER NOT NULL,
    name     TEXT NOT NULL, -- without its extension
    state    TEXT NOT NULL,
    reason   TEXT NOT NULL,
    chunk_id INTEGER NOT NULL DEFAULT 0,
    job_id   TEXT NOT NULL DEFAULT '',
    file_id  TEXT NOT NULL DEFAULT ''
) STRICT;
CREATE INDEX document_rows_by_batch ON document_rows (batch_id, state);
CREATE INDEX document_rows_by_chunk ON document_rows (chunk_id);
CREATE INDEX document_rows_by_file ON document_rows (file_id);

-- A row's data, until its document is made.
CREATE TABLE document_inputs (
    row_id INTEGER PRIMARY KEY REFERENCES document_rows (id) ON DELETE CASCADE,
    data   BLOB NOT NULL
) STRICT;
