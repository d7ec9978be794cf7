-- name: Secret :one
SELECT * FROM secrets WHERE mount_id = ? AND name = ?;

-- name: SaveSecret :exec
INSERT INTO secrets (mount_id, name, current_version, oldest_version, created_at, updated_at, max_versions, cas_required, delete_after, custom)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT DO UPDATE SET
    current_version = excluded.current_version, oldest_version = excluded.oldest_version, updated_at = excluded.updated_at,
    max_versions = excluded.max_versions, cas_required = excluded.cas_required, delete_after = excluded.delete_after,
    custom = excluded.custom;

-- name: DeleteSecret :exec
DELETE FROM secrets WHERE mount_id = ? AND name = ?;

-- name: NamesFrom :many
SELECT name FROM secrets WHERE mount_id = sqlc.arg(mount_id) AND name >= sqlc.arg(first) AND name < sqlc.arg(beyond)
ORDER BY name LIMIT sqlc.arg(size);

-- Version 0 stands for the current one.
-- name: Version :one
SELECT sqlc.embed(v), s.custom
FROM secrets s JOIN versions v ON v.mount_id = s.mount_id AND v.name = s.name
WHERE s.mount_id = sqlc.arg(mount_id) AND s.name = sqlc.arg(name)
  AND v.version = coalesce(nullif(CAST(sqlc.arg(number) AS INTEGER), 0), s.current_version);

-- name: History :many
SELECT version, created_at, created_by, deleted_at, CAST(sealed IS NULL AS BOOLEAN) AS destroyed
FROM versions WHERE mount_id = ? AND name = ?;

-- name: AddVersion :exec
INSERT INTO versions (mount_id, name, version, created_at, created_by, deleted_at, sealed) VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: SetDeletion :exec
UPDATE versions SET deleted_at = ? WHERE mount_id = ? AND name = ? AND version = ?;

-- name: DestroyVersion :exec
UPDATE versions SET sealed = NULL WHERE mount_id = ? AND name = ? AND version = ?;

-- name: PruneVersions :exec
DELETE FROM versions WHERE mount_id = ? AND name = ? AND version < ?;
