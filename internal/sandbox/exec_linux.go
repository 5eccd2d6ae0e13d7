package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// lingerTime is how long output is still collected from what a command left
// running in the background. Docker waits as long.
const lingerTime = 2 * time.Second

// Errors of exec that are the image's or the patch's doing, not the host's.
var cannotStart = []syscall.Errno{unix.ENOENT, unix.EACCES, unix.ENOEXEC, unix.ENOTDIR, unix.ELOOP, unix.EISDIR, unix.ELIBBAD, unix.E2BIG, unix.ENAMETOOLONG}

// streams are the two ends of a command's input and output.
type streams struct {
	input, output           *os.File // ours
	childInput, childOutput *os.File
}

func (s *supervisor) exec(req *execRequest) (int, error) {
	open := openPipes
	if req.Terminal != nil {
		open = openTerminal
	}
	st, err := open(req)
	if err != nil {
		return 0, err
	}
	defer st.output.Close()
	pid, err := syscall.ForkExec(lookPath(req.Args[0], req.Env), req.Args, &syscall.ProcAttr{
		Dir:   req.Dir,
		Env:   req.Env,
		Files: []uintptr{st.childInput.Fd(), st.childOutput.Fd(), st.childOutput.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: req.Terminal != nil, Ptrace: s.tracer != nil},
	})
	_, _ = st.childInput.Close(), st.childOutput.Close()
	if errno, ok := errors.AsType[syscall.Errno](err); ok && slices.Contains(cannotStart, errno) {
		s.reply(reply{Data: fmt.Appendf(nil, "cannot run %s in %s: %v\n", req.Args[0], req.Dir, err)})
		if errno == unix.ENOENT {
			return 127, nil
		}
		return 126, nil
	} else if err != nil {
		return 0, err
	}

	ended, copied := make(chan struct{}), make(chan struct{})
	if st.input != nil {
		go s.feed(st.input, req.Terminal != nil, ended)
	}
	go func() {
		defer close(copied)
		s.relay(st.output)
	}()
	status, err := s.finish(pid, req.Args, func() <-chan struct{} {
		close(ended)
		_ = st.output.SetReadDeadline(time.Now().Add(lingerTime))
		return copied
	})
	// Nothing inside can kill process 1. It closes its files before the kernel kills the rest.
	if ready(s.lifeline, 0, 0) {
		return 0, errors.New("the sandbox was killed from outside")
	}
	if status.Signaled() {
		return 128 + int(status.Signal()), err
	}
	return status.ExitStatus(), err
}

// relay sends output on until it ends or its deadline passes. What is in the
// pipe by then is sent too, however slowly reprise has been reading.
func (s *supervisor) relay(output *os.File) {
	buf := make([]byte, chunkSize)
	for {
		n, err := output.Read(buf)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			const largestPipe = 1 << 20
			buf = make([]byte, largestPipe)
			if raw, rawErr := output.SyscallConn(); rawErr == nil {
				_ = raw.Control(func(fd uintptr) { n, _ = unix.Read(int(fd), buf) })
			}
		}
		if n > 0 {
			s.reply(reply{Data: buf[:n]})
		}
		if err != nil {
			return
		}
	}
}

func (s *supervisor) feed(w *os.File, terminal bool, ended <-chan struct{}) {
	if !terminal { // otherwise w is the output too
		defer w.Close()
	}
	for {
		select {
		case <-ended:
			return
		case in := <-s.inputs:
			_, _ = w.Write(in.Data) // a command need not read its input
			if in.Size != nil {
				resize(w, *in.Size)
			}
			if in.End && !terminal {
				return
			}
		}
	}
}

func openPipes(req *execRequest) (st streams, err error) {
	if st.output, st.childOutput, err = os.Pipe(); err != nil {
		return st, err
	}
	if req.HasInput {
		st.childInput, st.input, err = os.Pipe()
	} else {
		st.childInput, err = os.Open(os.DevNull)
	}
	return st, err
}

func openTerminal(req *execRequest) (streams, error) {
	master, err := unix.Open("/dev/pts/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return streams{}, os.NewSyscallError("open a terminal", err)
	}
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return streams{}, os.NewSyscallError("unlock a terminal", err)
	}
	peer, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC)
	if errno != 0 {
		return streams{}, os.NewSyscallError("open a terminal", errno)
	}
	ours, theirs := os.NewFile(uintptr(master), "ptmx"), os.NewFile(peer, "pts")
	resize(ours, *req.Terminal)
	return streams{ours, ours, theirs, theirs}, nil
}

func resize(terminal *os.File, size Size) {
	if raw, err := terminal.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Row: size.Rows, Col: size.Columns})
		})
	}
}

// lookPath searches the command's own PATH. It returns a path that does not exist if it finds nothing.
func lookPath(name string, env []string) string {
	if strings.Contains(name, "/") {
		return name
	}
	for _, variable := range env {
		if list, ok := strings.CutPrefix(variable, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				path := filepath.Join(dir, name)
				if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
					return path
				}
			}
		}
	}
	return ""
}
