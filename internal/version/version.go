// Package version names this build.
package version

import "runtime/debug"

// String returns the version that Go stamped into the binary, or "dev".
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
