// Package e2e tests the built binary as people and other programs use it.
package e2e

import (
	"testing"

	"github.com/gatehouse-desk/gatehouse/e2e/harness"
)

var suite harness.Suite

func TestMain(m *testing.M) { suite.Main(m) }
