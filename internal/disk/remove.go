package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// RemoveAll removes a tree that an image or a patch made, whatever its modes and
// depth. It follows no symbolic link. Nothing else may be changing the tree.
func RemoveAll(path string) error {
	err := os.RemoveAll(path)
	if errors.Is(err, fs.ErrPermission) {
		unlock(unix.AT_FDCWD, path)
		err = os.RemoveAll(path)
	}
	return err
}

// unlock gives the owner every right on the folders below name. Whatever fails
// here shows in the removal that follows.
func unlock(parent int, name string) {
	var st unix.Stat_t
	if unix.Fstatat(parent, name, &st, unix.AT_SYMLINK_NOFOLLOW) != nil || st.Mode&unix.S_IFMT != unix.S_IFDIR {
		return
	}
	_ = unix.Fchmodat(parent, name, 0o700, 0)
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	for _, child := range names {
		unlock(fd, child)
	}
}
