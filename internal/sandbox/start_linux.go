package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"reprise/internal/quota"
)

const (
	supervisorName = "reprise-sandbox"
	controlFD      = 3
	binaryFD       = 4
)

// Start starts a sandbox. A host that cannot have one gives a *StartError.
func Start(ctx context.Context, spec Spec) (*Sandbox, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	conn, err := net.FileConn(ours)
	_ = ours.Close() // conn is a copy, and the supervisor ends only when every copy is closed
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	s := &Sandbox{conn: conn.(*net.UnixConn), enc: gob.NewEncoder(conn), dec: gob.NewDecoder(conn)}
	guard, err := quota.NewGuard(spec.Limits)
	if err != nil {
		return nil, errors.Join(&StartError{Step: StepCgroup, Reason: err.Error()}, theirs.Close(), conn.Close())
	}
	s.guard = guard
	err = s.launch(theirs, guard)
	_ = theirs.Close()
	if err != nil {
		_ = conn.Close()
		guard.Close(nil)
		return nil, err
	}
	r, err := s.call(ctx, request{Start: &spec}, io.Discard, nil)
	if err == nil && r.Error != "" {
		err = &StartError{Step: r.Step, Reason: r.Error}
	} else if err == nil {
		err = s.watch(ctx, guard, &spec)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) launch(control *os.File, guard *quota.Guard) error {
	uid, gid, err := Owner()
	if err != nil {
		return err
	}
	binary, err := sealedBinary()
	if err != nil {
		return &StartError{Step: StepSetUp, Reason: "copy this program to memory: " + err.Error()}
	}
	s.supervisor = &exec.Cmd{
		Path:       "/proc/self/fd/" + strconv.Itoa(binaryFD),
		Args:       []string{supervisorName},
		Env:        []string{},
		Dir:        "/",
		Stderr:     &s.stderr,
		ExtraFiles: []*os.File{control, binary},
		SysProcAttr: &syscall.SysProcAttr{
			Setsid:      true, // away from the host's terminal and its signals
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
			UidMappings: []syscall.SysProcIDMap{{HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: gid, Size: 1}},
		},
	}
	guard.Place(s.supervisor.SysProcAttr)
	if uid != os.Geteuid() {
		// Root's supervisor starts under an id that its namespace does not map, in
		// order to open the store. Without these, exec would leave it powerless.
		for c := range uintptr(unix.CAP_SETFCAP + 1) {
			s.supervisor.SysProcAttr.AmbientCaps = append(s.supervisor.SysProcAttr.AmbientCaps, c)
		}
	}
	started := make(chan error)
	go func() {
		// Groups cannot be dropped inside the namespace, so root drops them here, for
		// this thread alone. It is never unlocked, and ends with the goroutine.
		runtime.LockOSThread()
		if uid != os.Geteuid() {
			_, _, _ = unix.RawSyscall(unix.SYS_SETGROUPS, 0, 0, 0) // refused only where the groups are not the host's
		}
		started <- s.supervisor.Start()
	}()
	if err := <-started; err != nil && s.supervisor.SysProcAttr.UseCgroupFD {
		return &StartError{Step: StepCgroup, Reason: fmt.Sprint("enter a cgroup and new namespaces: ", errors.Unwrap(err))}
	} else if err != nil {
		return &StartError{Step: StepNamespaces, Reason: fmt.Sprint(errors.Unwrap(err))}
	}
	return nil
}

// sealedBinary is a copy of this program that cannot be changed. An image can
// make the supervisor's child run /proc/self/exe, and must not reach the real file so.
var sealedBinary = sync.OnceValues(func() (*os.File, error) {
	const flags = unix.MFD_CLOEXEC | unix.MFD_ALLOW_SEALING
	fd, err := unix.MemfdCreate(supervisorName, flags|unix.MFD_EXEC)
	if errors.Is(err, unix.EINVAL) { // before Linux 6.3, every memfd is executable
		fd, err = unix.MemfdCreate(supervisorName, flags)
	}
	if err != nil {
		return nil, err
	}
	copied := os.NewFile(uintptr(fd), supervisorName)
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer self.Close()
	if _, err := io.Copy(copied, self); err != nil {
		return nil, err
	}
	_, err = unix.FcntlInt(copied.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	return copied, err
})

// CPUs lists the host's CPUs that this process may use.
func CPUs() []int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil
	}
	var cpus []int
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
