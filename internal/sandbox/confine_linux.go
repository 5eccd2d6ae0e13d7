package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keptCapabilities are Docker's defaults. The official harness adds SYS_ADMIN, which
// here would let a program unmount the masks. A browser can still make its own namespaces.
var keptCapabilities = []uintptr{
	unix.CAP_AUDIT_WRITE, unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_FSETID,
	unix.CAP_KILL, unix.CAP_MKNOD, unix.CAP_NET_BIND_SERVICE, unix.CAP_NET_RAW, unix.CAP_SETFCAP,
	unix.CAP_SETGID, unix.CAP_SETPCAP, unix.CAP_SETUID, unix.CAP_SYS_CHROOT,
}

// refusedCalls reach things that no namespace divides: keyrings, the kernel's log,
// and tracing. io_uring could open a socket past the filter. Docker refuses them too.
var refusedCalls = []uint32{
	unix.SYS_ADD_KEY, unix.SYS_KEYCTL, unix.SYS_REQUEST_KEY, unix.SYS_SYSLOG, unix.SYS_BPF,
	unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_IO_URING_SETUP,
}

var auditArch = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// confine limits the programs that the calling thread starts. The thread itself
// keeps its capabilities, which is what bars those programs from tracing process 1.
func confine(*Spec) error {
	// This fails only where keyrings are absent or their quota is used up. The filter then suffices.
	_, _, _ = unix.RawSyscall(unix.SYS_KEYCTL, unix.KEYCTL_JOIN_SESSION_KEYRING, 0, 0)
	if err := errors.Join(limitCapabilities(), installFilter()); err != nil {
		return fmt.Errorf("confine: %w", err)
	}
	return nil
}

func limitCapabilities() error {
	for c := uintptr(0); ; c++ {
		if slices.Contains(keptCapabilities, c) {
			continue
		}
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, c, 0, 0, 0); errors.Is(err, unix.EINVAL) {
			break // past the kernel's last capability
		} else if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	// Inheritable capabilities, and the ambient ones with them, would bypass that bound.
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0
	return os.NewSyscallError("capset", unix.Capset(&header, &sets[0]))
}

func installFilter() error {
	arch, ok := auditArch[runtime.GOARCH]
	if !ok {
		return fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	// Offsets in struct seccomp_data, on a little-endian machine.
	const number, architecture, firstArgument = 0, 4, 16
	const x32 = 0x40000000
	load := func(offset uint32) []unix.SockFilter {
		return []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
	}
	// answer returns action if the comparison with k gives the stated result.
	answer := func(action uint32, comparison uint16, k uint32, result bool) []unix.SockFilter {
		jump := unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: k, Jt: 1}
		if result {
			jump.Jt, jump.Jf = 0, 1
		}
		return []unix.SockFilter{jump, {Code: unix.BPF_RET | unix.BPF_K, K: action}}
	}
	const refuse, unknown = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM), unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)

	// The 32-bit interfaces have other numbers for the same calls.
	program := slices.Concat(
		load(architecture), answer(unknown, unix.BPF_JEQ, arch, false),
		load(number), answer(unknown, unix.BPF_JGE, x32, true))
	for _, call := range refusedCalls {
		program = append(program, answer(refuse, unix.BPF_JEQ, call, true)...)
	}
	// A vsock leads to the hypervisor from any network namespace.
	program = slices.Concat(program,
		answer(unix.SECCOMP_RET_ALLOW, unix.BPF_JEQ, unix.SYS_SOCKET, false),
		load(firstArgument), answer(refuse, unix.BPF_JEQ, unix.AF_VSOCK, true),
		[]unix.SockFilter{{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}})

	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
