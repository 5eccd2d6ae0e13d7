package quota

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// View is a sandbox as the watcher sees it.
type View struct {
	proc     int   // the sandbox's /proc
	segments int   // its table of System V shared memory, or -1 if the kernel has none
	tmpfs    []int // its folders that live in memory
	// upper is the host's folder for the files that it writes. Those that have
	// not changed after since were there from the start.
	upper string
	since int64
	// memfdDevice and tmpfsDevices tell the deleted files that are in memory from those on disk.
	memfdDevice  uint64
	tmpfsDevices []uint64
}

// OpenView is for the supervisor, once it has entered the sandbox's root. It
// opens what NewView needs.
func OpenView() (fds []int, err error) {
	for _, path := range []string{"/proc", "/dev", "/dev/shm", "/proc/sysvipc/shm"} {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if errors.Is(err, unix.ENOENT) && len(fds) == viewFolders {
			break
		} else if err != nil {
			return nil, &os.PathError{Op: "open", Path: path, Err: err} // the supervisor ends, and so closes the others
		}
		fds = append(fds, fd)
	}
	return fds, nil
}

// viewFolders is how many of OpenView's descriptors are folders.
const viewFolders = 3

// NewView takes over the descriptors of OpenView, unless it fails. upper is the overlay's upper
// layer, and marker a file that was made after that was filled, and has not changed since.
func NewView(fds []int, upper, marker string) (*View, error) {
	var made, memfd unix.Stat_t
	if err := unix.Stat(marker, &made); err != nil {
		return nil, &os.PathError{Op: "stat", Path: marker, Err: err}
	}
	sample, err := unix.MemfdCreate("sample", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	if err := errors.Join(unix.Fstat(sample, &memfd), unix.Close(sample)); err != nil {
		return nil, err
	}
	v := &View{proc: fds[0], tmpfs: fds[1:viewFolders], segments: -1, upper: upper, since: made.Ctim.Nano(), memfdDevice: memfd.Dev}
	if len(fds) > viewFolders {
		v.segments = fds[viewFolders]
	}
	for _, fd := range v.tmpfs {
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil {
			v.tmpfsDevices = append(v.tmpfsDevices, st.Dev)
		}
	}
	return v, nil
}

func (v *View) close() {
	for _, fd := range append([]int{v.proc, v.segments}, v.tmpfs...) {
		unix.Close(fd)
	}
}

// kill ends process 1, and so all the others, even if the supervisor gets no CPU among them.
func (v *View) kill() {
	if fd, err := openFolder(v.proc, "1"); err == nil {
		_ = unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0) // it may have ended
		unix.Close(fd)
	}
}

func openFolder(dir int, name string) (int, error) {
	return unix.Openat(dir, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// list returns the names in a folder, or nothing if it is gone.
func list(dir int, path string) (names []string) {
	fd, err := openFolder(dir, path)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var buf [8192]byte
	for {
		n, err := unix.ReadDirent(fd, buf[:])
		if err != nil || n == 0 {
			return names
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}
