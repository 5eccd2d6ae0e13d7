// Package store keeps content-addressed objects, and the names of suites and
// runs, in a folder that several processes can share.
//
// Start with [Open]. [Store.Save] and [Store.Load] move documents, [Store.Lookup]
// finds a name, and [Store.Claim] is the way to write one. After a crash an
// object is whole or absent, and a name points only to what is on disk.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"reprise/internal/disk"
	"reprise/manifests"
)

// What a store's folder holds. docs/design.md describes each.
const (
	formatFile  = "format.json"
	leaseFile   = "lease"
	objectsDir  = "objects"
	namesDir    = "names"
	journalsDir = "journals"
	locksDir    = "locks"
	memosDir    = "memos"
	treesDir    = "trees"
	scratchDir  = "scratch"
)

const formatStore manifests.Format = "reprise.store"

var folders = []string{objectsDir, namesDir, journalsDir, locksDir, memosDir, treesDir, scratchDir}

// Store is an open store. Its methods are safe for concurrent use. While it is
// open it holds a lease, and no object is collected.
type Store struct {
	dir   string
	lease *os.File

	mu      sync.Mutex
	scratch *os.File // this process's locked folder, made on first use
}

// Open opens the store in dir, and makes one if dir is absent or empty. A new
// store is private to its owner. Open waits for a running collection to end.
func Open(ctx context.Context, dir string) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir}
	if err := s.open(ctx); err != nil {
		return nil, fmt.Errorf("open store %s: %w", dir, err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	data, err := os.ReadFile(s.path(formatFile))
	if errors.Is(err, fs.ErrNotExist) {
		data, err = s.create()
	}
	if err != nil {
		return err
	}
	var h manifests.Header
	if err := json.Unmarshal(data, &h); err != nil {
		return fmt.Errorf("%s: %w", formatFile, err)
	}
	if err := h.Check(formatStore); err != nil {
		return err
	}
	if s.lease, err = os.Open(s.path(leaseFile)); err != nil {
		return err
	}
	if err := disk.Lock(ctx, s.lease, disk.Shared); err != nil {
		return errors.Join(err, s.lease.Close())
	}
	return nil
}

// create lays out a store and returns its format file, which it writes last.
// Several processes may run it at once.
func (s *Store) create() ([]byte, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return nil, err
	}
	// gc deletes what it does not know, so it must never be let into a user's folder.
	ours := []string{"lost+found"}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == leaseFile }) {
		ours = append(append(ours, leaseFile, formatFile), folders...)
	}
	for _, e := range entries {
		if !slices.Contains(ours, e.Name()) && !strings.HasPrefix(e.Name(), ".partial-") {
			return nil, fmt.Errorf("the folder is not a store, and is not empty: it holds %q", e.Name())
		}
	}
	if err := os.Chmod(s.dir, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.path(leaseFile), nil, 0o644); err != nil {
		return nil, err
	}
	dirs := slices.Clone(folders)
	for i := range 256 {
		dirs = append(dirs, fmt.Sprintf("%s/%02x", objectsDir, i))
	}
	for _, d := range dirs {
		if err := disk.Mkdir(s.path(d), 0o755); err != nil {
			return nil, err
		}
	}
	data, err := json.Marshal(manifests.Header{Format: formatStore, Version: manifests.Version})
	if err != nil {
		return nil, err
	}
	if err := disk.Sync(s.path(objectsDir)); err != nil {
		return nil, err
	}
	return data, disk.WriteBytes(s.path(formatFile), data)
}

// Close removes this process's scratch space and gives up the lease.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.scratch != nil {
		err = errors.Join(disk.RemoveAll(s.scratch.Name()), s.scratch.Close())
		s.scratch = nil
	}
	return errors.Join(err, s.lease.Close())
}

// Dir returns the store's absolute path.
func (s *Store) Dir() string { return s.dir }

func (s *Store) path(elem ...string) string {
	return filepath.Join(s.dir, filepath.Join(elem...))
}
