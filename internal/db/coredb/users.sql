-- name: AddUser :one
INSERT INTO users (email, name, roles, password_hash, created_at) VALUES (?, ?, ?, ?, ?)
ON CONFLICT (email) DO NOTHING
RETURNING *;

-- name: User :one
SELECT * FROM users WHERE id = ?;

-- name: UserByEmail :one
SELECT * FROM users WHERE email = ?;

-- name: Users :many
SELECT * FROM users ORDER BY disabled_at > 0, name COLLATE NOCASE, id;

-- name: UpdateUser :exec
UPDATE users SET name = ?, roles = ?, password_hash = ?, disabled_at = ? WHERE id = ?;

-- name: CountAdmins :one
SELECT count(*) FROM users
WHERE disabled_at = 0 AND password_hash != '' AND instr(roles, 'admin') > 0;

-- name: NoteSignIn :execrows
UPDATE users SET signed_in_at = ? WHERE id = ? AND password_hash = ? AND disabled_at = 0;

-- name: AddLink :exec
INSERT INTO links (token_hash, user_id, expires_at) VALUES (?, ?, ?);

-- name: Link :one
SELECT user_id FROM links WHERE token_hash = ? AND expires_at > ?;

-- name: DeleteLinks :exec
DELETE FROM links WHERE coalesce(user_id, 0) = CAST(sqlc.arg(user_id) AS INTEGER);

-- name: DeleteExpiredLinks :exec
DELETE FROM links WHERE expires_at <= ?;
