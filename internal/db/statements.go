package db

import (
	"context"
	"database/sql"
	"sync"
)

// maxStatements bounds the cache against SQL that is assembled at run time.
const maxStatements = 1024

// statements keeps prepared statements by their text. Parsing costs more than
// running most of our queries.
type statements struct {
	pool *sql.DB

	mu      sync.RWMutex
	byQuery map[string]*sql.Stmt
}

func newStatements(pool *sql.DB) *statements {
	return &statements{pool: pool, byQuery: map[string]*sql.Stmt{}}
}

func (s *statements) lookup(query string) (stmt *sql.Stmt, full bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.byQuery[query], len(s.byQuery) >= maxStatements
}

// prepare returns nil if the query cannot be cached. The caller then runs it
// unprepared, which reports any error in it.
func (s *statements) prepare(ctx context.Context, query string) *sql.Stmt {
	if stmt, full := s.lookup(query); stmt != nil || full {
		return stmt
	}
	stmt, err := s.pool.PrepareContext(ctx, query)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.byQuery[query]; first != nil {
		_ = stmt.Close()
		return first
	}
	s.byQuery[query] = stmt
	return stmt
}
