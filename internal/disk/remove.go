package disk

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// maxDepth bounds the descriptors that removing a tree needs: one for each level.
const maxDepth = 32

// RemoveAll removes a tree that an image or a patch made, whatever its modes and
// depth. It follows no symbolic link. Nothing else may be changing the tree.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	l := loosener{top: path, queue: []string{path}}
	for i := 0; i < len(l.queue); i++ {
		l.loosen(unix.AT_FDCWD, l.queue[i], 0)
	}
	return os.RemoveAll(path)
}

// loosener gives the owner every right on the folders of a tree, and moves those
// that lie too deep to its top. Whatever fails shows in the removal that follows.
type loosener struct {
	top   string
	queue []string // folders that are yet to be entered
}

func (l *loosener) loosen(parent int, name string, depth int) {
	var st unix.Stat_t
	if unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
		return
	}
	_ = unix.Fchmodat(parent, name, 0o700, 0)
	if depth == maxDepth {
		if moved := filepath.Join(l.top, rand.Text()); unix.Renameat(parent, name, unix.AT_FDCWD, moved) == nil {
			l.queue = append(l.queue, moved)
			return
		}
	}
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, child := range names {
		l.loosen(fd, child, depth+1)
	}
}
