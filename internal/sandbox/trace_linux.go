package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"reprise/internal/tracer"
)

// trace puts every later command under a tracer.
func (s *supervisor) trace(c *tracer.Config) (err error) {
	const bootID, source = "/proc/sys/kernel/random/boot_id", "/dev/.boot_id"
	id := sha256.Sum256(append(c.Seed[:], bootID...))
	text := fmt.Sprintf("%x-%x-%x-%x-%x\n", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
	if err := errors.Join(os.WriteFile(source, []byte(text), 0o444), mount(source, bootID, "", unix.MS_BIND, ""), os.Remove(source)); err != nil {
		return err
	}
	s.tracer, err = tracer.New(*c)
	return err
}

// finish waits for a command to end, and then calls linger, which returns a channel that
// is closed once its output is. Meanwhile it serves whatever is traced.
func (s *supervisor) finish(pid int, args []string, linger func() <-chan struct{}) (unix.WaitStatus, error) {
	if s.tracer == nil {
		status, err := reap(pid)
		<-linger()
		return status, err
	}
	status, err := s.tracer.Run(pid, args)
	s.tracer.Serve(linger())
	return status, err
}
