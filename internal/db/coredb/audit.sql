-- name: AuditHead :one
SELECT id, mac FROM audit_entries ORDER BY id DESC LIMIT 1;

-- name: AddAuditEntry :exec
INSERT INTO audit_entries (id, created_at, actor, address, area, action, target, detail, outcome, mac)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: AuditEntriesAfter :many
SELECT * FROM audit_entries WHERE id > ? ORDER BY id LIMIT 1000;
