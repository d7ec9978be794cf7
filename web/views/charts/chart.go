// Package charts draws small charts as SVG on the server. Positions are
// percentages, so a chart fills any width while its text keeps its size. Screen
// readers get the same figures as a table.
package charts

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gatehouse-desk/gatehouse/web/views/ui"
)

// Stylesheet belongs in the [ui.Meta] of a page with a chart.
const Stylesheet = "css/charts.css"

// Chart is one series of values that are not negative.
type Chart struct {
	Title  string
	Across string // what the labels are, such as "Day"
	Unit   string // what the values are, such as "Conversations"
	Points []Point
	// Format writes a value. Without it, values are plain numbers.
	Format func(float64) string
}

// Point is one value.
type Point struct {
	Label string
	Value float64
	Tone  ui.Tone // the accent colour if empty
	Path  string  // in [Bars], where the label leads
}

func (c Chart) text(value float64) string {
	if c.Format != nil {
		return c.Format(value)
	}
	return strings.TrimSuffix(humanize.CommafWithDigits(value, 1), ".0")
}

func (c Chart) highest() (highest float64) {
	for _, p := range c.Points {
		highest = max(highest, p.Value)
	}
	return highest
}

// top is a round number at or above every value, whose half is whole.
func (c Chart) top() float64 {
	half := max(c.highest()/2, 1)
	unit := math.Pow(10, math.Floor(math.Log10(half)))
	return 2 * math.Ceil(half/unit) * unit
}

// slot is the width that each point has.
func (c Chart) slot() float64 { return 100 / float64(len(c.Points)) }

func (c Chart) middle(i int) float64 { return (float64(i) + 0.5) * c.slot() }

// labelled picks as many labels as fit side by side on a phone.
func (c Chart) labelled(i int) bool {
	const most = 5
	every := (len(c.Points) + most - 1) / most
	return i%every == every/2
}

func (c Chart) polyline() string {
	top := c.top()
	corners := make([]string, len(c.Points))
	for i, p := range c.Points {
		corners[i] = number(c.middle(i)) + "," + number(100-100*p.Value/top)
	}
	return strings.Join(corners, " ")
}

// share is a value's part of whole. The smallest value still shows.
func share(value, whole float64) float64 {
	if value <= 0 {
		return 0
	}
	return max(100*value/whole, 1)
}

func number(n float64) string  { return strconv.FormatFloat(n, 'f', 2, 64) }
func percent(n float64) string { return number(n) + "%" }
