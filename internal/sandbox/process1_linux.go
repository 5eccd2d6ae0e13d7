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
	proc     *byte     // "proc": the source, the mount point and the type
	ignore   [4]uint64 // a struct sigaction with SIG_IGN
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
	args := &process1Args{proc: &[]byte("proc\x00")[0], ignore: [4]uint64{1}}
	if err := unix.Pipe2(args.lifeline[:], unix.O_CLOEXEC); err != nil { // its writing end stays open for good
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
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGCHLD), uintptr(unsafe.Pointer(&a.ignore)), 0, sigsetSize, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_DUP3, uintptr(a.lifeline[0]), 0, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, uintptr(a.report), status, 1, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE_RANGE, 1, uintptr(^uint32(0)), 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall6(unix.SYS_READ, 0, status, 1, 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 0, 0, 0, 0, 0, 0)
	}
}
