-- name: UserByIdentity :one
SELECT users.* FROM identities JOIN users ON users.id = identities.user_id WHERE issuer = ? AND subject = ?;

-- name: AddIdentity :execrows
INSERT INTO identities (issuer, subject, user_id) VALUES (?, ?, ?) ON CONFLICT DO NOTHING;

-- name: Authenticator :one
SELECT sealed, (SELECT count(*) FROM recovery_codes r WHERE r.user_id = a.user_id) AS codes FROM authenticators a WHERE a.user_id = ?;

-- name: AddAuthenticator :execrows
INSERT INTO authenticators (user_id, sealed, last_step) VALUES (?, ?, ?) ON CONFLICT DO NOTHING;

-- name: UseStep :execrows
UPDATE authenticators SET last_step = @step WHERE user_id = @user_id AND last_step < @step;

-- name: DeleteAuthenticator :exec
DELETE FROM authenticators WHERE user_id = ?;

-- name: AddRecoveryCode :exec
INSERT INTO recovery_codes (user_id, digest) VALUES (?, ?);

-- name: UseRecoveryCode :execrows
DELETE FROM recovery_codes WHERE user_id = ? AND digest = ?;

-- name: Devices :many
SELECT token_hash, address, user_agent, created_at, last_seen_at FROM sessions
WHERE user_id = @user_id AND expires_at > @now AND last_seen_at > @idle_since ORDER BY last_seen_at DESC;

-- name: DeleteOwnSession :execrows
DELETE FROM sessions WHERE user_id = ? AND token_hash = ?;

-- name: DeleteAllSessions :exec
DELETE FROM sessions;

-- name: DeleteAllLinks :exec
DELETE FROM links;

-- name: RewrapDataKey :exec
UPDATE data_keys SET wrapped = ? WHERE purpose = ?;

-- name: AuditAnchor :one
SELECT id, mac, signature FROM audit_anchor;

-- name: SaveAuditAnchor :exec
INSERT OR REPLACE INTO audit_anchor (single, id, mac, signature) VALUES (1, ?, ?, ?);

-- name: DeleteAuditEntries :exec
DELETE FROM audit_entries WHERE id <= ?;
