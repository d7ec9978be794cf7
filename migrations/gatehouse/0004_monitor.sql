-- +goose Up
CREATE TABLE monitor_health (
    connection TEXT NOT NULL PRIMARY KEY,
    latest     TEXT NOT NULL DEFAULT '', -- the newest breach at the last check
    checked_at INTEGER NOT NULL DEFAULT 0, -- the last check that was answered
    problem    TEXT NOT NULL DEFAULT '',
    failures   INTEGER NOT NULL DEFAULT 0 -- checks in a row that found a problem
) STRICT;

CREATE TABLE monitor_watches (
    id           INTEGER PRIMARY KEY,
    connection   TEXT NOT NULL,
    kind         TEXT NOT NULL, -- domain, address or supplier
    target       TEXT NOT NULL,
    paused       INTEGER NOT NULL DEFAULT 0,
    due          INTEGER NOT NULL DEFAULT 1, -- requests for a scan not yet served
    tried_at     INTEGER NOT NULL DEFAULT 0,
    succeeded_at INTEGER NOT NULL DEFAULT 0,
    outcome      TEXT NOT NULL DEFAULT '',
    detail       TEXT NOT NULL DEFAULT '',
    retry        INTEGER NOT NULL DEFAULT 0, -- a search went unanswered
    UNIQUE (connection, kind, target)
) STRICT;

CREATE TABLE monitor_scans (
    id          INTEGER PRIMARY KEY,
    connection  TEXT NOT NULL,
    started_at  INTEGER NOT NULL DEFAULT 0,
    finished_at INTEGER NOT NULL DEFAULT 0,
    done        INTEGER NOT NULL DEFAULT 0,
    total       INTEGER NOT NULL DEFAULT 0,
    step        TEXT NOT NULL DEFAULT '',
    problem     TEXT NOT NULL DEFAULT '' -- one that concerns more than a single watch
) STRICT;
CREATE INDEX monitor_scans_by_end ON monitor_scans (connection, finished_at);

-- Where an address can turn up. The breaches among them are the catalogue.
CREATE TABLE monitor_sources (
    id         INTEGER PRIMARY KEY,
    connection TEXT NOT NULL,
    kind       TEXT NOT NULL, -- breach, paste or stealer
    name       TEXT NOT NULL,
    title      TEXT NOT NULL,
    domain     TEXT NOT NULL,
    reason     INTEGER NOT NULL, -- why it matters; higher is worse
    sensitive  INTEGER NOT NULL,
    happened   INTEGER NOT NULL,
    added      INTEGER NOT NULL,
    classes    TEXT NOT NULL, -- one a line
    UNIQUE (connection, kind, name)
) STRICT;

-- The catalogue's JSON, apart from the rows that every list joins.
CREATE TABLE monitor_models (
    source_id INTEGER PRIMARY KEY REFERENCES monitor_sources (id),
    model     TEXT NOT NULL
) STRICT;

CREATE TABLE monitor_subjects (
    id         INTEGER PRIMARY KEY,
    connection TEXT NOT NULL,
    name       TEXT NOT NULL, -- an address, or a supplier's domain
    UNIQUE (connection, name)
) STRICT;

-- The words of each subject's name. Subjects are never changed or deleted.
CREATE VIRTUAL TABLE monitor_subject_words USING fts5(name, content = '', tokenize = 'ascii', columnsize = 0);

-- +goose StatementBegin
CREATE TRIGGER monitor_index_subject AFTER INSERT ON monitor_subjects BEGIN
    INSERT INTO monitor_subject_words (rowid, name) VALUES (new.id, new.name);
END;
-- +goose StatementEnd

-- Findings are never deleted. Connection, domain and reason repeat what the
-- subject and source say, so that each list is one range of an index.
CREATE TABLE monitor_findings (
    id         INTEGER PRIMARY KEY,
    subject_id INTEGER NOT NULL,
    source_id  INTEGER NOT NULL,
    connection TEXT NOT NULL,
    domain     TEXT NOT NULL,
    reason     INTEGER NOT NULL,
    first_seen INTEGER NOT NULL,
    news_of    INTEGER NOT NULL, -- the scan that found it; 0 for a watch's backlog
    status     TEXT NOT NULL DEFAULT 'open',
    assignee   INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE UNIQUE INDEX monitor_findings_by_subject ON monitor_findings (subject_id, source_id);
CREATE INDEX monitor_findings_by_status ON monitor_findings (connection, status, reason);
CREATE INDEX monitor_findings_by_domain ON monitor_findings (domain, status, reason);
CREATE INDEX monitor_findings_by_source ON monitor_findings (source_id, status, reason);
CREATE INDEX monitor_findings_by_assignee ON monitor_findings (assignee, status, reason) WHERE assignee > 0;
CREATE INDEX monitor_findings_by_scan ON monitor_findings (news_of, status, reason) WHERE news_of > 0;

-- Counts for the charts and tabs, whose cost must not grow with the findings.
CREATE TABLE monitor_tallies (
    source_id INTEGER NOT NULL,
    domain    TEXT NOT NULL,
    reason    INTEGER NOT NULL,
    status    TEXT NOT NULL,
    findings  INTEGER NOT NULL,
    PRIMARY KEY (source_id, domain, reason, status)
) STRICT, WITHOUT ROWID;

CREATE TABLE monitor_history (
    id         INTEGER PRIMARY KEY,
    finding_id INTEGER NOT NULL REFERENCES monitor_findings (id),
    created_at INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    action     TEXT NOT NULL,
    note       TEXT NOT NULL
) STRICT;
CREATE INDEX monitor_history_by_finding ON monitor_history (finding_id);

CREATE TABLE monitor_alerts (
    id         INTEGER PRIMARY KEY,
    connection TEXT NOT NULL,
    kind       TEXT NOT NULL,
    title      TEXT NOT NULL,
    body       TEXT NOT NULL,
    path       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    unread     INTEGER NOT NULL DEFAULT 1
) STRICT;
CREATE INDEX monitor_alerts_unread ON monitor_alerts (connection, unread);

CREATE TABLE monitor_deliveries (
    alert_id INTEGER NOT NULL REFERENCES monitor_alerts (id),
    channel  TEXT NOT NULL, -- email or webhook
    sent_at  INTEGER NOT NULL DEFAULT 0,
    problem  TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (alert_id, channel)
) STRICT;

-- +goose StatementBegin
CREATE TRIGGER monitor_count_new AFTER INSERT ON monitor_findings BEGIN
    INSERT INTO monitor_tallies (source_id, domain, reason, status, findings) VALUES (new.source_id, new.domain, new.reason, new.status, 1)
    ON CONFLICT (source_id, domain, reason, status) DO UPDATE SET findings = findings + 1;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER monitor_count_moved AFTER UPDATE OF status, reason ON monitor_findings BEGIN
    UPDATE monitor_tallies SET findings = findings - 1
    WHERE source_id = old.source_id AND domain = old.domain AND reason = old.reason AND status = old.status;
    INSERT INTO monitor_tallies (source_id, domain, reason, status, findings) VALUES (new.source_id, new.domain, new.reason, new.status, 1)
    ON CONFLICT (source_id, domain, reason, status) DO UPDATE SET findings = findings + 1;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE TRIGGER monitor_rate_again AFTER UPDATE OF reason ON monitor_sources WHEN new.reason != old.reason BEGIN
    UPDATE monitor_findings SET reason = new.reason WHERE source_id = new.id AND reason = old.reason;
END;
-- +goose StatementEnd
