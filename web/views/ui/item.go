package ui

import "time"

// Item is a line of the overview or the palette.
type Item struct {
	Title, Detail string
	Path, Icon    string
	Badge         string
	Tone          Tone
	At            time.Time
}

// Panel describes a part of the overview.
type Panel struct {
	Title, Path, Icon string
	Topics            string // on which it changes, separated by spaces
	Calm              string // what to say when it has no items
}
