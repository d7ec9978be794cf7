// Package bench measures Gatehouse beside a peer or a baseline, in the same
// run. Use `make bench`; each benchmark runs once and reports its own figures.
package bench

import (
	"testing"

	"github.com/gatehouse-desk/gatehouse/e2e/harness"
)

var suite harness.Suite

func TestMain(m *testing.M) { suite.Main(m) }
