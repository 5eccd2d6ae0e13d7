package quota

import (
	"slices"

	"golang.org/x/sys/unix"
)

const (
	statBlock = 512
	// leastFileSize makes empty files count, and small ones the same on most file systems.
	leastFileSize = 4 << 10
)

func (v *View) hostDisk() int64 {
	fd, err := unix.Open(v.upper, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(fd)
	return used(fd, leastFileSize)
}

// disk is the space of the files that the sandbox has made or changed. It stops counting past the limit.
func (v *View) disk(limit int64) int64 {
	w := walk{since: v.since, limit: limit, seen: map[uint64]bool{}}
	w.size = v.deleted(func(device uint64) bool { return device != v.memfdDevice && !slices.Contains(v.tmpfsDevices, device) })
	if fd, err := openFolder(unix.AT_FDCWD, v.upper); err == nil {
		w.folder(fd)
	}
	return w.size
}

// walk adds up a tree that programs are changing. It follows no link, and opens nothing but folders.
type walk struct {
	since, limit, size int64
	// seen holds the inodes that were counted, which a link or a rename could bring up again.
	seen map[uint64]bool
}

// folder closes dir. It lets go of it before it enters the last folder within,
// so that an endless chain of folders does not use up the descriptors.
func (w *walk) folder(dir int) {
	for dir >= 0 {
		last := -1
		for _, name := range list(dir, ".") {
			var st unix.Stat_t
			if w.size > w.limit || unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || !w.add(&st) {
				continue
			}
			if last >= 0 {
				w.folder(last)
			}
			last, _ = openFolder(dir, name) // -1 if it is gone
		}
		unix.Close(dir)
		dir = last
	}
}

// add counts a file, and reports whether it is a folder to enter.
func (w *walk) add(st *unix.Stat_t) bool {
	if w.seen[st.Ino] {
		return false
	}
	if st.Ctim.Nano() > w.since {
		w.seen[st.Ino] = true
		w.size += max(st.Blocks*statBlock, leastFileSize)
	}
	return st.Mode&unix.S_IFMT == unix.S_IFDIR
}
