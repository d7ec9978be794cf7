package db

import (
	"context"
	"database/sql"
	"errors"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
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
	failed     error // the current writer's first failure that was not a constraint's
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
func (t *Tx) ExecContext(ctx context.Context, query string, args ...any) (result sql.Result, err error) {
	if t.failed != nil {
		return nil, t.failed
	}
	defer func() { t.note(err) }()
	ctx = context.WithoutCancel(ctx)
	if stmt := t.statement(ctx, query); stmt != nil {
		return stmt.ExecContext(ctx, args...)
	}
	return t.tx.ExecContext(ctx, query, args...)
}

// note stops a writer after a fault such as a full disk. SQLite may have rolled
// the transaction back, and would commit each further statement by itself.
func (t *Tx) note(err error) {
	if e, ok := errors.AsType[*sqlite.Error](err); ok && e.Code()&0xff != sqlite3.SQLITE_CONSTRAINT {
		t.failed = err
	}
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
func (t *Tx) QueryRowContext(ctx context.Context, query string, args ...any) (row *sql.Row) {
	defer func() { t.note(row.Err()) }()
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
