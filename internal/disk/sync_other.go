//go:build !linux

package disk

import "golang.org/x/sys/unix"

// SyncAll flushes every file system, since only Linux can flush one.
func SyncAll(string) error { return unix.Sync() }
