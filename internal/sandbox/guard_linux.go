package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"reprise/internal/quota"
)

// viewFD is the supervisor's socket for quota.SendView. It is closed before any program starts.
const viewFD = 5

// guarded is a sandbox's guard, and the socket on which its view arrives.
type guarded struct {
	*quota.Guard
	ours, theirs *os.File
}

func newGuarded(limits quota.Amounts) (*guarded, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	g := &guarded{ours: os.NewFile(uintptr(pair[0]), "view"), theirs: os.NewFile(uintptr(pair[1]), "view")}
	if g.Guard, err = quota.NewGuard(limits); err != nil {
		return nil, errors.Join(&StartError{Step: StepCgroup, Reason: err.Error()}, g.ours.Close(), g.theirs.Close())
	}
	return g, nil
}

// begin starts to watch a sandbox that is set up.
func (g *guarded) begin(spec *Spec) error {
	view, err := quota.NewView(int(g.ours.Fd()), filepath.Join(spec.Scratch, Upper), filepath.Join(spec.Scratch, Mountpoint))
	if err != nil {
		return &StartError{Step: StepSetUp, Reason: "watch the sandbox: " + err.Error()}
	}
	g.Watch(view)
	return nil
}

func (g *guarded) Close(supervisor *os.ProcessState) quota.Usage {
	_, _ = g.ours.Close(), g.theirs.Close()
	return g.Guard.Close(supervisor)
}

// submit is the supervisor's part in the limits.
func submit(spec *Spec) error {
	defer unix.Close(viewFD)
	if err := quota.SendView(viewFD); err != nil {
		return err
	}
	if !countsProcessesByNamespace() {
		return nil
	}
	var have syscall.Rlimit
	if err := syscall.Getrlimit(unix.RLIMIT_NPROC, &have); err != nil {
		return os.NewSyscallError("getrlimit", err)
	}
	most := min(have.Max, uint64(quota.Backstop(spec.Limits[quota.Processes])))
	return os.NewSyscallError("setrlimit", syscall.Setrlimit(unix.RLIMIT_NPROC, &syscall.Rlimit{Cur: most, Max: most}))
}

// countsProcessesByNamespace is true from Linux 5.14. Before, RLIMIT_NPROC counted all that the user runs on the host.
func countsProcessesByNamespace() bool {
	var uts unix.Utsname
	var major, minor int
	if unix.Uname(&uts) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(uts.Release[:]), "%d.%d", &major, &minor)
	}
	return major > 5 || major == 5 && minor >= 14
}

// volunteer makes the sandbox the kernel's first choice, before reprise and the
// user's other work, when the host runs out of memory. It needs the host's /proc.
func volunteer() {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // a preference only
}
