package sandbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// await blocks until a descriptor has one of the events.
//
// The supervisor must never stay in one system call for long. In Go 1.26, a
// goroutine that enters one just as the runtime stops the world, to collect garbage
// or to change ids, holds up every other goroutine until that call returns.
func await(fd int, events int16) {
	const patience = 100 // milliseconds
	for !ready(fd, events, patience) {
		continue
	}
}

// ready reports whether a descriptor has one of the events, or an error, within some milliseconds.
func ready(fd int, events int16, milliseconds int) bool {
	for {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, milliseconds)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}

// reap waits for a child to end.
func reap(pid int) (status unix.WaitStatus, err error) {
	if fd, err := unix.PidfdOpen(pid, 0); err == nil {
		await(fd, unix.POLLIN)
		unix.Close(fd)
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(pid, &status, 0, nil)
	}
	return status, os.NewSyscallError("wait4", err)
}

// reapAll waits for every child to end, and every traced process, which process 1 waits for too.
func reapAll() {
	for err := error(nil); err == nil || errors.Is(err, unix.EINTR); {
		_, err = unix.Wait4(-1, nil, unix.WALL, nil)
	}
}
