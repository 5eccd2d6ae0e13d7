package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	addrNoRandomize = 0x0040000 // a personality flag

	// openFiles is the hard limit of the most sparing common hosts, so nearly all can give it.
	openFiles = 4096
	stackSize = 8 << 20
)

// setUpNetwork names the host and brings up loopback, its only interface.
func setUpNetwork(*Spec) error {
	if err := errors.Join(unix.Sethostname([]byte(Hostname)), unix.Setdomainname([]byte("(none)"))); err != nil {
		return fmt.Errorf("set the host name: %w", err)
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)
	lo, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	lo.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return os.NewSyscallError("bring up loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo))
}

// pin fixes what a program would otherwise inherit from the user's shell, or
// find different on each run. It acts on the calling thread.
func pin(spec *Spec) error {
	var cpus unix.CPUSet
	for _, cpu := range spec.CPUs {
		cpus.Set(cpu)
	}
	if err := unix.SchedSetaffinity(0, &cpus); err != nil {
		return os.NewSyscallError("sched_setaffinity", err)
	}
	if _, _, errno := unix.RawSyscall(unix.SYS_PERSONALITY, addrNoRandomize, 0, 0); errno != 0 {
		return os.NewSyscallError("personality", errno)
	}
	// A signal that nohup or a background job ignores would stay ignored across
	// exec. One that has a handler goes back to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGCONT, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU)

	for resource, want := range map[int]syscall.Rlimit{
		unix.RLIMIT_NOFILE: {Cur: openFiles, Max: openFiles},
		unix.RLIMIT_STACK:  {Cur: stackSize, Max: unix.RLIM_INFINITY},
		unix.RLIMIT_CORE:   {}, // a dump could be piped to a program on the host
	} {
		var have syscall.Rlimit
		if err := syscall.Getrlimit(resource, &have); err != nil {
			return os.NewSyscallError("getrlimit", err)
		}
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: min(want.Cur, have.Max), Max: min(want.Max, have.Max)}); err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	return nil
}
