package sandbox

import (
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// sigsetSize is the size of the kernel's signal set.
const sigsetSize = 8

// process1Args holds all that process 1 touches, since it cannot allocate.
type process1Args struct {
	proc     *byte  // "proc": the source, the mount point and the type
	sigchld  uint64 // a signal set
	awaited  [2]unix.PollFd
	signal   unix.SignalfdSiginfo
	lifeline [2]int
	report   int
	errno    byte
}

// startProcess1 makes a PID namespace for the calling thread's children, and its
// first process, which mounts /proc below the current folder, reaps orphans, and
// exits when the supervisor does.
//
// It is a bare fork. A Go program's threads would use up process ids at random,
// and the sandbox's programs would get other ids on each run.
func (s *supervisor) startProcess1() (int, error) {
	if err := unix.Unshare(unix.CLONE_NEWPID); err != nil {
		return 0, &StartError{Step: StepNamespaces, Reason: err.Error()}
	}
	args := &process1Args{proc: &[]byte("proc\x00")[0], sigchld: 1 << (unix.SIGCHLD - 1)}
	args.awaited = [2]unix.PollFd{{Fd: 0, Events: unix.POLLIN}, {Fd: 1, Events: unix.POLLIN}} // the lifeline, and SIGCHLD
	if err := unix.Pipe2(args.lifeline[:], unix.O_CLOEXEC); err != nil {                      // its writing end stays open for good
		return 0, err
	}
	defer unix.Close(args.lifeline[0])
	s.lifeline = args.lifeline[1]
	reports, report, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	args.report = int(report.Fd())

	// The child inherits the full mask, so Go's signal handlers never run there.
	var all, none unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, nil); err != nil {
		return 0, err
	}
	pid, errno := forkProcess1(args)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &none, nil)
	_ = report.Close()
	if errno != 0 {
		return 0, os.NewSyscallError("fork", errno)
	}
	var status [1]byte
	if _, err := io.ReadFull(reports, status[:]); err != nil {
		return int(pid), err
	}
	if status[0] != 0 {
		return int(pid), &StartError{Step: StepProc, Reason: syscall.Errno(status[0]).Error()}
	}
	return int(pid), nil
}

// forkProcess1 returns only in the parent. The child has one thread and a
// runtime that believes otherwise, so it makes raw system calls and nothing else.
//
//go:nosplit
//go:norace
//go:nocheckptr
func forkProcess1(a *process1Args) (uintptr, syscall.Errno) {
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if pid != 0 || errno != 0 {
		return pid, errno
	}
	proc, status := uintptr(unsafe.Pointer(a.proc)), uintptr(unsafe.Pointer(&a.errno))
	_, _, errno = syscall.RawSyscall6(unix.SYS_MOUNT, proc, proc, proc, unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, 0, 0)
	a.errno = byte(errno)
	_, _, _ = syscall.RawSyscall6(unix.SYS_DUP3, uintptr(a.lifeline[0]), 0, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, uintptr(a.report), status, 1, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE_RANGE, 1, uintptr(^uint32(0)), 0, 0, 0, 0)
	// Ignoring SIGCHLD would reap orphans too, but their CPU time would be lost.
	_, _, _ = syscall.RawSyscall6(unix.SYS_SIGNALFD4, ^uintptr(0), uintptr(unsafe.Pointer(&a.sigchld)), sigsetSize, unix.SFD_NONBLOCK, 0, 0)
	for a.awaited[0].Revents == 0 {
		_, _, _ = syscall.RawSyscall6(unix.SYS_READ, 1, uintptr(unsafe.Pointer(&a.signal)), unsafe.Sizeof(a.signal), 0, 0, 0)
		if pid, _, errno = syscall.RawSyscall6(unix.SYS_WAIT4, ^uintptr(0), 0, unix.WNOHANG|unix.WALL, 0, 0, 0); pid == 0 || errno != 0 {
			_, _, _ = syscall.RawSyscall6(unix.SYS_PPOLL, uintptr(unsafe.Pointer(&a.awaited)), uintptr(len(a.awaited)), 0, 0, 0, 0)
		}
	}
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}
