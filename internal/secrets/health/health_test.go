package health_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/gatehouse-desk/gatehouse/internal/secrets/content"
	"github.com/gatehouse-desk/gatehouse/internal/secrets/health"
	"github.com/gatehouse-desk/gatehouse/internal/testenv"
)

func TestOnlyCredentialsAreJudged(t *testing.T) {
	judge := health.Judge{StaleAge: time.Hour, Breached: func(context.Context, string) (bool, error) { return false, nil }}
	for path, values := range map[string]string{
		"settings": `{"DB_HOST": "db", "port": 5432, "debug": true, "client_id": "a", "retries": 3}`,
		"pin":      `{"pin": 1234}`,
		"odd":      `{"wibble": "abc"}`,
		"twice":    `{"password": "the same within one secret", "old_password": "the same within one secret"}`,
	} {
		var data content.Data
		testenv.Must(t, json.Unmarshal([]byte(values), &data))
		changed := time.Now()
		if path == "settings" || path == "twice" {
			changed = changed.AddDate(0, 0, -3)
		}
		judge.Add(t.Context(), path, data, changed)
	}
	found, tally := judge.Finish()
	testenv.Equal(t, "found", fmt.Sprint(found), "[{odd wibble short Under 15 characters} {pin pin short Under 15 characters} {twice  stale Unchanged for 3 days}]")
	testenv.Equal(t, "settings and weak", []int{tally.Settings, tally.Weak}, []int{5, 3})
}
