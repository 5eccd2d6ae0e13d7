package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

const addrNoRandomize = 0x0040000 // a personality flag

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
	if err := unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, lo); err != nil {
		return os.NewSyscallError("bring up loopback", err)
	}
	// The host name's own address. Asked for AI_ADDRCONFIG, glibc resolves no
	// name to IPv4, not even localhost, on a host that has only 127.0.0.1.
	alias, err := unix.NewIfreq("lo:0")
	if err != nil {
		return err
	}
	return errors.Join(alias.SetInet4Addr([]byte{127, 0, 1, 1}), os.NewSyscallError("add an address to loopback", unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias)))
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
	return nil
}
