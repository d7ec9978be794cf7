package db

import (
	"context"
	"database/sql"
)

// Tx is one writer's view of the current transaction.
//
// Its methods ignore cancellation: interrupting a statement would roll back
// the other writers who share the commit.
type Tx struct {
	tx         *sql.Tx
	cache      *statements
	bound      map[string]*sql.Stmt
	unprepared map[string]struct{}
	after      []func()
}

func newTx(tx *sql.Tx, cache *statements) *Tx {
	return &Tx{tx: tx, cache: cache, bound: map[string]*sql.Stmt{}, unprepared: map[string]struct{}{}}
}

// AfterCommit runs f once the change is durable, before [DB.Write] returns.
func (t *Tx) AfterCommit(f func()) { t.after = append(t.after, f) }

// SQL returns the underlying transaction, for libraries that join it. Give
// them a context that cannot be cancelled.
func (t *Tx) SQL() *sql.Tx { return t.tx }

// ExecContext runs a statement.
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	ctx = context.WithoutCancel(ctx)
	if stmt := t.statement(ctx, query); stmt != nil {
		return stmt.ExecContext(ctx, args...)
	}
	return t.tx.ExecContext(ctx, query, args...)
}

// QueryContext runs a query. Close its rows before running it again.
func (t *Tx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	ctx = context.WithoutCancel(ctx)
	if stmt := t.statement(ctx, query); stmt != nil {
		return stmt.QueryContext(ctx, args...)
	}
	return t.tx.QueryContext(ctx, query, args...)
}

// QueryRowContext runs a query for one row.
func (t *Tx) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	ctx = context.WithoutCancel(ctx)
	if stmt := t.statement(ctx, query); stmt != nil {
		return stmt.QueryRowContext(ctx, args...)
	}
	return t.tx.QueryRowContext(ctx, query, args...)
}

// PrepareContext prepares a statement that lasts until the commit.
func (t *Tx) PrepareContext(ctx context.Context, query string) (*sql.Stmt, error) {
	return t.tx.PrepareContext(context.WithoutCancel(ctx), query)
}

func (t *Tx) statement(ctx context.Context, query string) *sql.Stmt {
	if stmt := t.bound[query]; stmt != nil {
		return stmt
	}
	cached, _ := t.cache.lookup(query)
	if cached == nil {
		t.unprepared[query] = struct{}{}
		return nil
	}
	t.bound[query] = t.tx.StmtContext(ctx, cached)
	return t.bound[query]
}
