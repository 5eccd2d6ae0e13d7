package disk

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// LockMode says whether others may hold a lock at the same time.
type LockMode int

// The lock modes.
const (
	Shared    LockMode = unix.LOCK_SH
	Exclusive LockMode = unix.LOCK_EX
)

// ErrLocked means that someone else holds the lock.
var ErrLocked = errors.New("in use by another reprise command")

// TryLock locks an open file or folder until it is closed or the process ends.
func TryLock(f *os.File, mode LockMode) error {
	err := unix.Flock(int(f.Fd()), int(mode)|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return ErrLocked
	}
	return os.NewSyscallError("flock", err)
}

// Lock is TryLock that waits. It polls, because a blocked flock cannot be cancelled.
func Lock(ctx context.Context, f *os.File, mode LockMode) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if err := TryLock(f, mode); !errors.Is(err, ErrLocked) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Unlock drops a lock and closes its file. Closing alone is not enough while a
// child that has been forked, and has yet to exec, shares the descriptor.
func Unlock(f *os.File) error {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN) // it fails only if Close does
	return f.Close()
}
