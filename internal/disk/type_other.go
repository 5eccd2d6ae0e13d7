//go:build !linux

package disk

// Type would name the kind of file system, which matters only to a sandbox.
func Type(string) string { return "a file system" }
