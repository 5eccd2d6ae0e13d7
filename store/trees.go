package store

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"reprise/internal/disk"
)

// treeBudget bounds the trees that no command is using. It holds a few full
// copies of a real image, or dozens of skeletons.
const treeBudget = 8 << 30

const treeSizeFile = "size"

// Tree is a folder that was built from objects and can be built again. It is
// not evicted until it is released.
type Tree struct {
	Dir   string
	lease *os.File
}

// Release ends the use of the tree.
func (t *Tree) Release() { _ = t.lease.Close() }

// Tree returns the tree for a key, a plain file name. If there is none, or
// usable rejects it, build fills a new folder and returns about how much disk it took.
func (s *Store) Tree(ctx context.Context, key string, usable func(dir string) bool, build func(dir string) (int64, error)) (*Tree, error) {
	dir := s.path(treesDir, key)
	if t := leaseTree(dir, usable); t != nil {
		return t, nil
	}
	lock, err := s.openLock("tree-" + key)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := disk.Lock(ctx, lock, disk.Exclusive); err != nil {
		return nil, err
	}
	if t := leaseTree(dir, usable); t != nil { // someone built it while we waited
		return t, nil
	}
	// A rejected tree may be mounted, so it is set aside for eviction, not removed.
	if err := os.Rename(dir, dir+".stale-"+rand.Text()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := s.evictTrees(treeBudget); err != nil {
		return nil, err
	}
	return s.buildTree(dir, build)
}

func (s *Store) buildTree(dir string, build func(dir string) (int64, error)) (*Tree, error) {
	tmp, err := s.Scratch()
	if err != nil {
		return nil, err
	}
	lease, err := lockPath(tmp, disk.Shared)
	if err != nil {
		return nil, err
	}
	size, err := build(tmp)
	if err == nil {
		err = os.WriteFile(filepath.Join(tmp, treeSizeFile), strconv.AppendInt(nil, size, 10), 0o644)
	}
	if err == nil {
		err = os.Rename(tmp, dir)
	}
	if err != nil {
		return nil, errors.Join(err, lease.Close(), disk.RemoveAll(tmp))
	}
	return &Tree{Dir: dir, lease: lease}, nil
}

func leaseTree(dir string, usable func(dir string) bool) *Tree {
	lease, err := lockPath(dir, disk.Shared)
	if err != nil {
		return nil
	}
	t := &Tree{Dir: dir, lease: lease}
	// The folder may have been evicted between opening and locking it.
	locked, err1 := lease.Stat()
	current, err2 := os.Stat(dir)
	if err1 != nil || err2 != nil || !os.SameFile(locked, current) || !usable(dir) {
		t.Release()
		return nil
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // the order of eviction
	return t
}

// evictTrees removes the least recently used trees, other than those in use,
// until the rest fit the budget. A negative budget removes them all.
func (s *Store) evictTrees(budget int64) error {
	entries, err := os.ReadDir(s.path(treesDir))
	if err != nil {
		return err
	}
	var trees []fs.FileInfo
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			trees = append(trees, info)
		}
	}
	slices.SortFunc(trees, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range trees {
		dir := s.path(treesDir, info.Name())
		text, _ := os.ReadFile(filepath.Join(dir, treeSizeFile))
		size, _ := strconv.ParseInt(string(text), 10, 64)
		if budget -= size; budget < 0 {
			if err := s.evictTree(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) evictTree(dir string) error {
	lock, err := lockPath(dir, disk.Exclusive)
	if errors.Is(err, disk.ErrLocked) || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	// In place, so that it works on a full disk. A kill leaves a tree that is not usable.
	return disk.RemoveAll(dir)
}
