-- What the operator has imported into the built-in breach service.

-- +goose Up
CREATE TABLE breaches (
    name    TEXT NOT NULL PRIMARY KEY,
    title   TEXT NOT NULL,
    domain  TEXT NOT NULL, -- lower case
    added   INTEGER NOT NULL,
    retired INTEGER NOT NULL,
    spam    INTEGER NOT NULL,
    model   TEXT NOT NULL -- the API's JSON
) STRICT;

CREATE TABLE pastes (
    name   TEXT NOT NULL PRIMARY KEY, -- source and id
    posted INTEGER NOT NULL,
    model  TEXT NOT NULL
) STRICT;

-- The domains that may be searched, with their breached addresses counted.
CREATE TABLE domains (
    name         TEXT NOT NULL PRIMARY KEY,
    breached     INTEGER NOT NULL DEFAULT 0,
    without_spam INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE exposures (
    domain TEXT NOT NULL,
    kind   TEXT NOT NULL, -- breach, paste or stealer
    alias  TEXT NOT NULL,
    source TEXT NOT NULL, -- the name of the breach or paste, or the website
    PRIMARY KEY (domain, kind, alias, source)
) STRICT, WITHOUT ROWID;
CREATE INDEX exposures_by_website ON exposures (source) WHERE kind = 'stealer';
