-- name: Item :one
SELECT * FROM items WHERE id = ? AND type = ?;

-- name: ItemNamed :one
SELECT * FROM items WHERE parent_id = ? AND folded = ?;

-- name: Items :many
SELECT * FROM items WHERE parent_id = @parent_id AND id > @after ORDER BY id LIMIT @size OFFSET @skip;

-- name: CountItems :one
SELECT count(*) FROM items WHERE parent_id = ?;

-- name: AddItem :one
INSERT INTO items (parent_id, type, name, folded) VALUES (?, ?, ?, ?) RETURNING *;

-- name: DeleteItem :exec
DELETE FROM items WHERE id = ?;

-- name: AddVersion :execlastid
INSERT INTO versions (file_id, content) VALUES (?, ?);

-- name: SetVersion :exec
UPDATE items SET version_id = ?, size = ? WHERE id = ?;

-- name: Content :one
SELECT content FROM versions WHERE id = ? AND file_id = ?;

-- name: MarkTemplate :exec
UPDATE items SET template = ? WHERE id = ?;

-- name: Templates :many
SELECT * FROM items WHERE template = 1 AND id > @after ORDER BY id LIMIT @size;

-- name: Batch :one
SELECT * FROM batches WHERE id = ?;

-- name: BatchByKey :one
SELECT id FROM batches WHERE request_key = ?;

-- name: AddBatch :execlastid
INSERT INTO batches (request_key, template_id, version_id, folder_id, output_type, created_by, created_at) VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: AddJob :execlastid
INSERT INTO jobs (batch_id) VALUES (?);

-- name: AddInput :exec
INSERT INTO inputs (job_id, batch_id, output_type, name, data) VALUES (?, ?, ?, ?, ?);

-- name: Waiting :many
SELECT job_id, batch_id FROM inputs WHERE output_type = ? ORDER BY job_id LIMIT ?;

-- name: Input :one
SELECT name, data FROM inputs WHERE job_id = ?;

-- name: DeleteInput :exec
DELETE FROM inputs WHERE job_id = ?;

-- name: EndJob :exec
UPDATE jobs SET status = ?, output_id = ?, output_version = ?, failures = ? WHERE id = ?;

-- name: ForgetOutput :exec
UPDATE jobs SET output_id = 0, output_version = 0, failures = '' WHERE output_id = ?;
