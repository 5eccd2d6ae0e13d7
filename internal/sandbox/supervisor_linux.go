package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"reprise/internal/quota"
	"reprise/internal/tracer"
)

// Taking over here makes any program that imports this package, a test or a
// caller of the library included, able to be its own supervisor.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		supervise()
	}
}

// supervisor is the process between reprise and the sandbox's programs.
type supervisor struct {
	control *os.File

	replying sync.Mutex
	enc      *gob.Encoder

	// tracer is nil unless commands are traced.
	tracer *tracer.Tracer
	// process1 is a pidfd for the sandbox's first process, whose id the tracer may have reaped.
	process1 atomic.Int64
	// lifeline is the writing end of a pipe that only process 1 reads.
	lifeline int
	ending   sync.Mutex
	// inputs carries input to the running command.
	inputs chan *input
}

// supervise never returns.
func supervise() {
	// The PID namespace, filter, capabilities and pins belong to one thread, and
	// every program is started from it.
	runtime.LockOSThread()
	_ = unix.SetNonblock(controlFD, true) // see await
	s := &supervisor{control: os.NewFile(controlFD, "control"), inputs: make(chan *input, inputBacklog)}
	s.enc = gob.NewEncoder(s.control)
	requests := make(chan request, 1)
	go s.receive(requests)
	for req := range requests {
		var r reply
		switch {
		case req.Start != nil:
			if err := s.setUp(req.Start); err != nil {
				r.Step, r.Error = StepSetUp, err.Error()
				if failed := new(StartError); errors.As(err, &failed) {
					r.Step, r.Error = failed.Step, failed.Reason
				}
			}
		case req.Trace != nil:
			if err := s.trace(req.Trace); err != nil {
				r.Error = err.Error()
			}
		case req.Exec != nil:
			var err error
			if r.ExitCode, err = s.exec(req.Exec); err != nil {
				r.Error = err.Error()
			}
		case req.File != nil:
			r = serveFile(req.File)
		case req.Socket != nil:
			r = s.sendSocket(req.Socket)
		case req.View:
			r = s.sendDescriptors(quota.OpenView())
		}
		r.Last = true
		s.reply(r)
	}
}

// inputBacklog is how many chunks of input may wait for a command to read them.
const inputBacklog = 16

// receive reads requests until reprise hangs up or dies, and then ends the sandbox.
func (s *supervisor) receive(requests chan<- request) {
	go func() { // sees the hang-up even while input is backed up
		await(controlFD, unix.POLLRDHUP)
		s.end()
	}()
	for dec := gob.NewDecoder(s.control); ; {
		var req request
		switch err := dec.Decode(&req); {
		case err != nil:
			s.end()
		case req.Input != nil:
			s.inputs <- req.Input
		default:
			requests <- req
		}
	}
}

func (s *supervisor) reply(r reply) {
	s.replying.Lock()
	defer s.replying.Unlock()
	if s.enc.Encode(r) != nil {
		s.end()
	}
}

// end kills process 1, upon which the kernel kills the rest. Process 1 can be
// reaped only once they are all gone, so the supervisor's exit proves that they are.
func (s *supervisor) end() {
	s.ending.Lock() // for good
	if fd := int(s.process1.Load()); fd > 0 && unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0) == nil {
		reapAll()
	}
	unix.Exit(0) // os.Exit would pause for the race detector, in a test
}

// setUp turns this process's namespaces into a sandbox.
func (s *supervisor) setUp(spec *Spec) error {
	// What the user's shell left open would otherwise reach the programs.
	if err := unix.CloseRange(controlFD, ^uint(0), unix.CLOSE_RANGE_CLOEXEC); err != nil {
		return fmt.Errorf("close spare descriptors, which needs Linux 5.11: %w", err)
	}
	_ = unix.Close(binaryFD)
	unix.Umask(0o022)
	volunteer()
	if err := mountRoot(spec); err != nil {
		return err
	}
	// Process 1 is a copy of this one. This keeps its memory and descriptors closed to the programs.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	pid, err := s.startProcess1()
	if fd, openErr := unix.PidfdOpen(pid, 0); openErr == nil { // if not, its lifeline ends it
		s.process1.Store(int64(fd))
	}
	if err != nil {
		return err
	}
	for _, step := range []func(*Spec) error{mountKernelFiles, enterRoot, setUpNetwork, pin, setLimits, capProcesses, confine} {
		if err := step(spec); err != nil {
			return err
		}
	}
	return nil
}
