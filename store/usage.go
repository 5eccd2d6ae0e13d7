package store

import (
	"context"
	"os"

	"reprise/internal/disk"
	"reprise/manifests"
)

// Usage is the disk space that a store takes, in bytes.
type Usage struct {
	Objects     int   `json:"objects"`
	ObjectBytes int64 `json:"object_bytes"`
	// UnneededBytes is the part of ObjectBytes that no name needs.
	UnneededBytes int64 `json:"unneeded_bytes"`
	// TreeBytes is the cache of trees that are ready to mount, as reckoned when they were built.
	TreeBytes    int64 `json:"tree_bytes"`
	ScratchBytes int64 `json:"scratch_bytes"`
	TotalBytes   int64 `json:"total_bytes"`
}

// treeBytes does not add up blocks, as du does: that counts one that a skeleton's files share once for each.
func (s *Store) treeBytes() (bytes int64) {
	entries, _ := os.ReadDir(s.local.path(treesDir))
	for _, e := range entries {
		dir := s.local.path(treesDir, e.Name())
		size, whole := treeSize(dir)
		if !whole {
			size = disk.Used(dir)
		}
		bytes += size
	}
	return bytes
}

func (s *Store) scratchBytes() int64 {
	bytes := disk.Used(s.shared.path(scratchDir))
	if s.local != s.shared {
		bytes += disk.Used(s.local.path(scratchDir))
	}
	return bytes
}

// Usage measures the store.
func (s *Store) Usage(ctx context.Context) (Usage, error) {
	u := Usage{TreeBytes: s.treeBytes(), ScratchBytes: s.scratchBytes()}
	live, err := s.mark(ctx)
	if err != nil {
		return u, err
	}
	err = s.eachObject(func(d manifests.Digest, path string) error {
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		u.Objects++
		u.ObjectBytes += disk.Allocated(info)
		if !needed(live, d, path) {
			u.UnneededBytes += disk.Allocated(info)
		}
		return ctx.Err()
	})
	u.TotalBytes = u.ObjectBytes + u.TreeBytes + u.ScratchBytes + disk.Used(s.path(memosDir))
	return u, err
}
