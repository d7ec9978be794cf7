-- name: DataKeys :many
SELECT * FROM data_keys ORDER BY purpose;

-- name: EnsureDataKey :one
INSERT INTO data_keys (purpose, wrapped) VALUES (?, ?)
ON CONFLICT (purpose) DO UPDATE SET wrapped = wrapped
RETURNING wrapped;

-- name: Preference :one
SELECT sealed FROM preferences WHERE name = ?;

-- name: SavePreference :exec
INSERT INTO preferences (name, sealed) VALUES (?, ?)
ON CONFLICT (name) DO UPDATE SET sealed = excluded.sealed;

-- name: AddServiceKey :exec
INSERT INTO service_keys (id, service, secret_hash, sealed, created_at, expires_at)
VALUES (?, ?, ?, ?, ?, ?);

-- name: ServiceKeys :many
SELECT * FROM service_keys WHERE service = ? ORDER BY created_at, id;

-- name: ServiceKeyByID :one
SELECT * FROM service_keys WHERE service = ? AND id = ?;

-- name: ServiceKeyByHash :one
SELECT * FROM service_keys WHERE service = ? AND secret_hash = ?;

-- name: DeleteServiceKey :execrows
DELETE FROM service_keys WHERE service = ? AND id = ?;
