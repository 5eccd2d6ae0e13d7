package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// Listen accepts the connections that the sandbox's programs make to an IPv4
// address, which the sandbox gets if it lacks it.
func (s *Sandbox) Listen(ctx context.Context, address netip.AddrPort) (net.Listener, error) {
	f, err := s.socket(ctx, socketRequest{socketStream, address})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return net.FileListener(f)
}

// ListenPacket is Listen for UDP.
func (s *Sandbox) ListenPacket(ctx context.Context, address netip.AddrPort) (net.PacketConn, error) {
	f, err := s.socket(ctx, socketRequest{socketDatagram, address})
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return net.FilePacketConn(f)
}

var errNoSocket = errors.New("the sandbox cannot have a socket")

func (s *Sandbox) socket(ctx context.Context, req socketRequest) (*os.File, error) {
	fds, err := s.descriptors(ctx, request{Socket: &req}, errNoSocket)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), req.Kind), nil
}

// sendSocket is the supervisor's side of socket.
func (s *supervisor) sendSocket(req *socketRequest) reply {
	fd, err := openSocket(req)
	return s.sendDescriptors([]int{fd}, err)
}

func openSocket(req *socketRequest) (int, error) {
	kind, protocol := unix.SOCK_STREAM, 0
	switch req.Kind {
	case socketDatagram:
		kind = unix.SOCK_DGRAM
	case socketLookups:
		kind, protocol = unix.SOCK_RAW, unix.IPPROTO_UDP
	case socketConnections:
		kind, protocol = unix.SOCK_RAW, unix.IPPROTO_TCP
	}
	fd, err := unix.Socket(unix.AF_INET, kind|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, protocol)
	if err != nil {
		return -1, os.NewSyscallError("socket", err)
	}
	if kind == unix.SOCK_RAW {
		err = filterPackets(fd, req)
	} else if err = bind(fd, req.Address); err == nil && kind == unix.SOCK_STREAM {
		err = os.NewSyscallError("listen", unix.Listen(fd, unix.SOMAXCONN))
	}
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func bind(fd int, address netip.AddrPort) error {
	if !address.Addr().Is4() {
		return fmt.Errorf("%s is not an IPv4 address", address.Addr())
	}
	ip := address.Addr().As4()
	if !address.Addr().IsLoopback() {
		alias, err := unix.NewIfreq(fmt.Sprintf("lo:%x", ip))
		if err == nil {
			err = errors.Join(
				alias.SetInet4Addr(ip[:]), unix.IoctlIfreq(fd, unix.SIOCSIFADDR, alias),
				alias.SetInet4Addr([]byte{255, 255, 255, 255}), unix.IoctlIfreq(fd, unix.SIOCSIFNETMASK, alias))
		}
		if err != nil {
			return fmt.Errorf("add %s to loopback: %w", address.Addr(), err)
		}
	}
	return os.NewSyscallError("bind to "+address.String(), unix.Bind(fd, &unix.SockaddrInet4{Addr: ip, Port: int(address.Port())}))
}
