package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

// SyncAll flushes the whole file system that holds path. For many files that is
// several times faster than flushing each.
func SyncAll(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return os.NewSyscallError("syncfs", unix.Syncfs(int(f.Fd())))
}
