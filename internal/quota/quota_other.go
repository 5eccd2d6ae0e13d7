//go:build !linux

package quota

// Way returns how limits would be enforced.
func Way() string { return ByWatcher }
