package charts

import (
	"strings"
	"testing"
)

func TestColumnsAreScaledToARoundNumberAndListedInATable(t *testing.T) {
	var page strings.Builder
	chart := Chart{Points: []Point{{Label: "<May>", Value: 1500}, {Label: "June"}}}
	if err := Columns(chart).Render(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"<span>1,600</span>", `height="93.75%"`, `height="0.00%"`, "&lt;May&gt;</th><td>1,500</td>"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("%s is missing from %s", want, &page)
		}
	}
}
