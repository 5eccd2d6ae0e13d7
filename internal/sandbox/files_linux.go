package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

func serveFile(req *fileRequest) (r reply) {
	var err error
	if req.Op == opGlob {
		r.Paths, err = filepath.Glob(req.Path)
	} else {
		err = changeOrRead(req, &r)
	}
	if err != nil {
		errno := unix.EINVAL
		errors.As(err, &errno)
		r.Errno = uintptr(errno)
	}
	return r
}

func changeOrRead(req *fileRequest, r *reply) error {
	dirPath, name := path.Split(path.Clean(req.Path))
	dir, err := openDir(dirPath, req.Op == opWrite)
	if req.Op == opRemove && (errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR)) {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(dir)
	if req.Op == opRead {
		r.Data, r.Mode, err = readAt(dir, name, req.Limit)
		return err
	}
	if err = unix.Unlinkat(dir, name, 0); errors.Is(err, unix.EISDIR) {
		err = os.RemoveAll(req.Path)
	}
	if err != nil && !errors.Is(err, unix.ENOENT) {
		return err
	}
	if req.Op == opWrite {
		return writeAt(dir, name, req.File)
	}
	return nil
}

// openDir stays on the root file system. The supervisor has more rights than the
// programs, so it must not follow a link of theirs into /proc.
func openDir(dir string, create bool) (int, error) {
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS | unix.RESOLVE_NO_XDEV}
	fd, err := unix.Openat2(unix.AT_FDCWD, dir, how)
	if !create || !errors.Is(err, unix.ENOENT) {
		return fd, err
	}
	parentPath, name := path.Split(path.Clean(dir))
	parent, err := openDir(parentPath, true)
	if err != nil {
		return -1, err
	}
	defer unix.Close(parent)
	if err := unix.Mkdirat(parent, name, 0o755); err != nil {
		return -1, err
	}
	return unix.Openat2(unix.AT_FDCWD, dir, how)
}

func readAt(dir int, name string, limit int64) ([]byte, fs.FileMode, error) {
	target := make([]byte, unix.PathMax)
	if n, err := unix.Readlinkat(dir, name, target); err == nil {
		return target[:n], fs.ModeSymlink, nil
	}
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, 0, err
	}
	f := os.NewFile(uintptr(fd), name)
	defer f.Close()
	switch info, err := f.Stat(); {
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, syscall.EISDIR
	case info.Size() > limit:
		return nil, 0, syscall.EFBIG
	default:
		data, err := io.ReadAll(io.LimitReader(f, limit))
		return data, info.Mode(), err
	}
}

func writeAt(dir int, name string, file File) error {
	if file.Mode&fs.ModeSymlink != 0 {
		return unix.Symlinkat(string(file.Data), dir, name)
	}
	fd, err := unix.Openat(dir, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	_, err = f.Write(file.Data)
	return errors.Join(err, f.Chmod(file.Mode.Perm()), f.Close())
}
