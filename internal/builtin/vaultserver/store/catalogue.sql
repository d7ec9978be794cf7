-- name: Namespaces :many
SELECT path FROM namespaces ORDER BY path;

-- name: AddNamespace :exec
INSERT INTO namespaces (path) VALUES (?);

-- name: DeleteNamespace :exec
DELETE FROM namespaces WHERE path = ?;

-- name: Mounts :many
SELECT * FROM mounts ORDER BY namespace, path;

-- name: AddMount :exec
INSERT INTO mounts (namespace, path, generation, description) VALUES (?, ?, ?, ?);

-- name: TuneMount :exec
UPDATE mounts SET generation = ?, description = ? WHERE id = ?;

-- name: MoveMount :exec
UPDATE mounts SET path = ? WHERE id = ?;

-- name: ConfigureMount :exec
UPDATE mounts SET max_versions = ?, cas_required = ?, delete_after = ? WHERE id = ?;

-- name: DeleteMount :exec
DELETE FROM mounts WHERE id = ?;

-- name: Policies :many
SELECT * FROM policies;

-- name: SavePolicy :exec
INSERT INTO policies (namespace, name, rules) VALUES (?, ?, ?)
ON CONFLICT DO UPDATE SET rules = excluded.rules;

-- name: DeletePolicy :exec
DELETE FROM policies WHERE namespace = ? AND name = ?;
