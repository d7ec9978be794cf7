// Package migrations embeds the numbered SQL that builds each database, one
// folder per database. A released file is never edited: add the next number.
package migrations

import (
	"embed"
	"io/fs"
)

//go:embed */*.sql
var files embed.FS

// Dashboard is the folder of the dashboard's own database.
const Dashboard = "gatehouse"

// For returns the migrations of the named database.
func For(database string) (fs.FS, error) {
	return fs.Sub(files, database)
}
