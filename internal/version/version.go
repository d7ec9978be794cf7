// Package version names this build.
package version

import (
	"runtime/debug"
	"sync"
)

// String returns the version that Go stamped into the binary, or "dev".
func String() string { return stamped() }

var stamped = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
})
