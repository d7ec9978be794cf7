-- The files and jobs of the built-in document generator.

-- +goose Up
CREATE TABLE items (
    id         INTEGER PRIMARY KEY AUTOINCREMENT, -- an id is never given twice
    parent_id  INTEGER NOT NULL,
    type       TEXT NOT NULL, -- file or folder
    name       TEXT NOT NULL,
    folded     TEXT NOT NULL, -- the name in lower case
    version_id INTEGER NOT NULL DEFAULT 0,
    size       INTEGER NOT NULL DEFAULT 0,
    template   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (parent_id, folded)
) STRICT;
CREATE INDEX items_by_parent ON items (parent_id);
CREATE INDEX items_templates ON items (template) WHERE template = 1;
INSERT INTO items (id, parent_id, type, name, folded) VALUES (0, -1, 'folder', 'All Files', '');

CREATE TABLE versions (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    file_id INTEGER NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    content BLOB NOT NULL
) STRICT;
CREATE INDEX versions_by_file ON versions (file_id);

CREATE TABLE batches (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    request_key TEXT NOT NULL UNIQUE, -- makes a repeated request harmless
    template_id INTEGER NOT NULL,
    version_id  INTEGER NOT NULL,
    folder_id   INTEGER NOT NULL,
    output_type TEXT NOT NULL,
    created_by  TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE jobs (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    batch_id       INTEGER NOT NULL REFERENCES batches (id),
    status         TEXT NOT NULL DEFAULT 'pending',
    output_id      INTEGER NOT NULL DEFAULT 0,
    output_version INTEGER NOT NULL DEFAULT 0,
    failures       TEXT NOT NULL DEFAULT '' -- the API's JSON
) STRICT;
CREATE INDEX jobs_by_batch ON jobs (batch_id);
CREATE INDEX jobs_by_output ON jobs (output_id);

-- A job's data, kept only until the job has ended.
CREATE TABLE inputs (
    job_id      INTEGER PRIMARY KEY REFERENCES jobs (id),
    batch_id    INTEGER NOT NULL,
    output_type TEXT NOT NULL,
    name        TEXT NOT NULL,
    data        BLOB NOT NULL
) STRICT;
CREATE INDEX inputs_by_type ON inputs (output_type);
