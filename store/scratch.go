package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"reprise/internal/disk"
)

// Scratch makes an empty private folder on the store's file system. Close
// removes it if the caller has not; after a crash, the next writer does.
func (s *Store) Scratch() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.scratch == nil {
		if err := s.sweepScratch(); err != nil {
			return "", err
		}
		err := s.withScratchLock(func() error {
			dir, err := privateDir(s.path(scratchDir))
			if err == nil {
				s.scratch, err = lockPath(dir, disk.Exclusive)
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return privateDir(s.scratch.Name())
}

func privateDir(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o700) // whatever the umask
}

// sweepScratch removes the scratch folders of processes that have died.
func (s *Store) sweepScratch() error {
	var dead []*os.File
	err := s.withScratchLock(func() error {
		entries, err := os.ReadDir(s.path(scratchDir))
		for _, e := range entries {
			if f, err := lockPath(filepath.Join(s.path(scratchDir), e.Name()), disk.Exclusive); err == nil {
				dead = append(dead, f)
			}
		}
		return err
	})
	for _, f := range dead {
		// What cannot be removed now, such as another user's files, must not stop this command.
		_ = disk.RemoveAll(f.Name())
		err = errors.Join(err, f.Close())
	}
	return err
}

// withScratchLock keeps a sweep from seeing a folder that is made but not yet locked.
func (s *Store) withScratchLock(do func() error) error {
	f, err := os.Open(s.path(scratchDir))
	if err != nil {
		return err
	}
	defer f.Close()
	if err := disk.Lock(context.Background(), f, disk.Exclusive); err != nil {
		return err
	}
	return do()
}

// lockPath opens and locks a file or folder, without waiting.
func lockPath(path string, mode disk.LockMode) (*os.File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := disk.TryLock(f, mode); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// openLock opens the lock file for a key. These files are removed only by gc,
// when no other process has the store open.
func (s *Store) openLock(key string) (*os.File, error) {
	f, _, err := disk.Create(s.path(locksDir, key), os.O_RDWR)
	return f, err
}
