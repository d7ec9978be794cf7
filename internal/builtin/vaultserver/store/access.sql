-- name: Token :one
SELECT * FROM tokens WHERE hash = ?;

-- name: TokenByAccessor :one
SELECT * FROM tokens WHERE accessor = ?;

-- name: Accessors :many
SELECT accessor FROM tokens WHERE namespace = ? ORDER BY accessor;

-- name: AddToken :exec
INSERT INTO tokens (hash, accessor, namespace, parent, root_key, path, display_name, policies, meta, renewable, uses_left, ttl, max_ttl, created_at, expires_at)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?);

-- name: ExtendToken :exec
UPDATE tokens SET expires_at = ? WHERE hash = ?;

-- name: SpendToken :one
UPDATE tokens SET uses_left = uses_left - 1 WHERE hash = ? RETURNING uses_left;

-- name: DeleteToken :exec
DELETE FROM tokens WHERE hash = ?;

-- name: DeleteExpiredTokens :exec
DELETE FROM tokens WHERE expires_at <= ?;

-- name: User :one
SELECT * FROM users WHERE namespace = ? AND name = ?;

-- name: UserNames :many
SELECT name FROM users WHERE namespace = ? ORDER BY name;

-- name: SaveUser :exec
INSERT OR REPLACE INTO users (namespace, name, password_hash, policies, ttl, max_ttl) VALUES (?, ?, ?, ?, ?, ?);

-- name: DeleteUser :exec
DELETE FROM users WHERE namespace = ? AND name = ?;

-- name: AddWrapped :exec
INSERT INTO wrapped (hash, path, sealed, created_at, expires_at) VALUES (?, ?, ?, ?, ?);

-- name: Wrapped :one
SELECT * FROM wrapped WHERE hash = ? AND expires_at > ?;

-- name: TakeWrapped :one
DELETE FROM wrapped WHERE hash = ? RETURNING sealed;

-- name: DeleteExpiredWrapped :execrows
DELETE FROM wrapped WHERE expires_at <= ?;
