package store

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"reprise/manifests"
)

// An object carries the time at which it was last hashed, so that no index is
// needed to tell whether it has been touched since. Sealing sets its
// modification time to exactly sealOffset before now, and the kernel sets its
// change time to now. A later write brings the two together, and anything else,
// restoring the old modification time included, moves the change time away.
const (
	sealOffset = 500_000_000 * time.Second
	// sealSlack covers the kernel's coarse clock and the call itself. A seal that
	// misses it, as on a file server with another clock, only costs a hash.
	sealSlack = 15 * time.Millisecond
)

// seal may fail on a store that is not ours to write. The object is then hashed on each use.
func seal(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now().Add(-sealOffset))
}

func unseal(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now())
}

func sealed(st *unix.Stat_t) bool {
	return (time.Duration(st.Ctim.Nano()-st.Mtim.Nano()) - sealOffset).Abs() <= sealSlack
}

// Verify returns a *DamageError unless the object can be relied on. It costs one
// stat, and hashes the object only if its size or change time has moved.
func (s *Store) Verify(d manifests.Digest, size int64) error {
	path := s.objectFile(d)
	var st unix.Stat_t
	switch err := unix.Stat(path, &st); {
	case err == unix.ENOENT: //nolint:errorlint // an errno, on a hot path
		return &DamageError{Want: d}
	case err == nil && st.Size == size && sealed(&st):
		return nil
	}
	if err := s.Rehash(d); err != nil {
		return err
	}
	seal(path)
	return nil
}
