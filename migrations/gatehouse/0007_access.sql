-- +goose Up
-- Accounts at an OpenID Connect provider.
CREATE TABLE identities (
    issuer  TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_id INTEGER NOT NULL REFERENCES users (id),
    PRIMARY KEY (issuer, subject),
    UNIQUE (issuer, user_id)
) STRICT;

CREATE TABLE authenticators (
    user_id   INTEGER PRIMARY KEY REFERENCES users (id),
    sealed    BLOB NOT NULL, -- the TOTP secret
    last_step INTEGER NOT NULL -- no code of this step or an earlier one works again
) STRICT;

CREATE TABLE recovery_codes (
    user_id INTEGER NOT NULL REFERENCES authenticators (user_id) ON DELETE CASCADE,
    digest  TEXT NOT NULL,
    PRIMARY KEY (user_id, digest)
) STRICT;

-- The last audit entry that retention removed, signed. The chain goes on from it.
CREATE TABLE audit_anchor (
    single    INTEGER PRIMARY KEY CHECK (single = 1),
    id        INTEGER NOT NULL,
    mac       BLOB NOT NULL,
    signature BLOB NOT NULL
) STRICT;
