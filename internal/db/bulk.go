package db

import (
	"context"
	"database/sql"
)

// Flag converts a Boolean to its stored form.
func Flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// PreparedTx is a [Tx] that parses each statement once, even one that the
// database has not cached yet.
type PreparedTx struct {
	*Tx
	statements map[string]*sql.Stmt
}

// Prepared suits a single transaction that repeats a statement very many times.
func Prepared(tx *Tx) PreparedTx { return PreparedTx{Tx: tx, statements: map[string]*sql.Stmt{}} }

// ExecContext runs a statement.
func (p PreparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if p.statements[query] == nil {
		stmt, err := p.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		p.statements[query] = stmt
	}
	return p.statements[query].ExecContext(context.WithoutCancel(ctx), args...)
}
