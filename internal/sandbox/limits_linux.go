package sandbox

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const unlimited = unix.RLIM_INFINITY

// limits are what programs get, as far as the host's hard limits allow.
var limits = []struct {
	resource   int
	soft, hard uint64
	// name is empty where any host's own limit will do.
	name string
}{
	{unix.RLIMIT_NOFILE, 4096, 4096, "open files (ulimit -n)"}, // the hard limit of the most sparing common hosts
	{unix.RLIMIT_STACK, 8 << 20, unlimited, "stack bytes (ulimit -s)"},
	{unix.RLIMIT_AS, unlimited, unlimited, "bytes of address space (ulimit -v)"},
	{unix.RLIMIT_DATA, unlimited, unlimited, "data bytes (ulimit -d)"},
	{unix.RLIMIT_FSIZE, unlimited, unlimited, "bytes in a file (ulimit -f)"},
	{unix.RLIMIT_CPU, unlimited, unlimited, "CPU seconds (ulimit -t)"},
	{unix.RLIMIT_NPROC, unlimited, unlimited, ""},
	{unix.RLIMIT_CORE, 0, 0, ""}, // a dump could be piped to a program on the host
}

func setLimits(*Spec) error {
	for _, l := range limits {
		var have syscall.Rlimit
		if err := syscall.Getrlimit(l.resource, &have); err != nil {
			return os.NewSyscallError("getrlimit", err)
		}
		if err := syscall.Setrlimit(l.resource, &syscall.Rlimit{Cur: min(l.soft, have.Max), Max: min(l.hard, have.Max)}); err != nil {
			return os.NewSyscallError("setrlimit", err)
		}
	}
	return nil
}

// HostLimits describes the hard limits of this process that keep a sandbox below its usual ones.
func HostLimits() (lower []string) {
	for _, l := range limits {
		var have syscall.Rlimit
		if l.name != "" && syscall.Getrlimit(l.resource, &have) == nil && have.Max < l.soft {
			lower = append(lower, fmt.Sprintf("%d %s", have.Max, l.name))
		}
	}
	return lower
}
