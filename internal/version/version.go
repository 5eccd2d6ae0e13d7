// Package version says which build of reprise this is.
package version

import (
	"runtime/debug"
	"slices"
)

// stamp is set by builds that have no git history to read, such as the flake's.
var stamp string

// String returns the version of the module, which names its commit when Go knew it.
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		modules := append([]*debug.Module{&info.Main}, info.Deps...)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == "reprise" }); i >= 0 && modules[i].Version != "" {
			return modules[i].Version
		}
	}
	return "(devel)"
}
