package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sys/unix"
)

// descriptors makes a request that the supervisor answers with one or more descriptors.
// If it cannot open them, the error wraps refused.
//
// It relies on the control socket being quiet between calls: the one byte that
// carries them comes before the reply, so the decoder never reads it.
func (s *Sandbox) descriptors(ctx context.Context, req request, refused error) (fds []int, err error) {
	const most, descriptorSize = 8, 4
	whole := false
	r, err := s.call(ctx, req, io.Discard, func() {
		control := make([]byte, unix.CmsgSpace(most*descriptorSize))
		_, n, flags, _, _ := s.conn.ReadMsgUnix(make([]byte, 1), control) // reading the reply fails too
		if messages, _ := unix.ParseSocketControlMessage(control[:max(n, 0)]); len(messages) == 1 {
			fds, _ = unix.ParseUnixRights(&messages[0])
		}
		whole = len(fds) > 0 && flags&unix.MSG_CTRUNC == 0
	})
	switch {
	case err != nil:
	case r.Error != "":
		err = fmt.Errorf("%w: %s", refused, r.Error)
	case !whole:
		err = errors.New("receive descriptors from the sandbox: too many open files")
	default:
		return fds, nil
	}
	closeAll(fds)
	return nil, err
}

// sendDescriptors is the supervisor's side of descriptors. It takes what opened them, and closes them.
func (s *supervisor) sendDescriptors(fds []int, err error) (r reply) {
	var rights []byte
	if err != nil {
		r.Error = err.Error()
	} else {
		defer closeAll(fds)
		rights = unix.UnixRights(fds...)
	}
	if unix.Sendmsg(controlFD, []byte{0}, rights, nil, 0) != nil {
		s.end()
	}
	return r
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}
