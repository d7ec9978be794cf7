package breach

import (
	"encoding/json"
	"strings"

	"github.com/gatehouse-desk/gatehouse/internal/db"
)

func (s *Service) breaches(r request) (any, error) {
	rows, err := s.queries.Breaches(r.Context())
	domain := strings.ToLower(r.query.Get("domain"))
	models := []json.RawMessage{}
	for _, row := range rows {
		spam := row.Spam != 0
		if (domain == "" || domain == row.Domain) && r.flag("isspamlist", spam) == spam {
			models = append(models, json.RawMessage(row.Model))
		}
	}
	return models, err
}

func (s *Service) breach(r request) (any, error) {
	model, err := s.queries.Breach(r.Context(), r.argument)
	return json.RawMessage(model), err
}

func (s *Service) latestBreach(r request) (any, error) {
	model, err := s.queries.LatestBreach(r.Context())
	return json.RawMessage(model), err
}

func (s *Service) dataClasses(r request) (any, error) {
	classes, err := db.Select(r.Context(), s.db, func(class *string) []any { return []any{class} },
		`SELECT DISTINCT value FROM breaches, json_each(model, '$.DataClasses') ORDER BY value COLLATE NOCASE`)
	return append([]string{}, classes...), err
}
