package sandbox

import (
	"context"
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Places in the headers of UDP and TCP.
const (
	portOffset     = 2
	udpHeaderSize  = 8
	tcpFlagsOffset = 13
)

// WatchLookups passes each DNS query that a program sends to see, one at a time,
// until stop has returned. It takes no port, and a query fails as it would unwatched.
// On a host that forbids raw sockets, it sees nothing.
func (s *Sandbox) WatchLookups(ctx context.Context, see func(query []byte)) (stop func(), err error) {
	return s.watchPackets(ctx, socketRequest{Kind: socketLookups}, func(segment []byte) { see(segment[udpHeaderSize:]) })
}

// WatchConnections is like WatchLookups, for the port of each TCP connection that is tried to an IPv4 address.
func (s *Sandbox) WatchConnections(ctx context.Context, to netip.Addr, see func(port uint16)) (stop func(), err error) {
	req := socketRequest{socketConnections, netip.AddrPortFrom(to, 0)}
	return s.watchPackets(ctx, req, func(segment []byte) { see(binary.BigEndian.Uint16(segment[portOffset:])) })
}

// watchPackets passes on what follows the IP header, if that is more than a UDP header.
func (s *Sandbox) watchPackets(ctx context.Context, req socketRequest, see func(segment []byte)) (stop func(), err error) {
	f, err := s.socket(ctx, req)
	if errors.Is(err, errNoSocket) {
		return func() {}, nil
	} else if err != nil {
		return nil, err
	}
	raw, err := f.SyscallConn()
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	const largest, mostQueued = 2048, 4096
	packet := make([]byte, largest)
	drain := func(fd uintptr) {
		for range mostQueued { // a program may never stop sending
			n, err := unix.Read(int(fd), packet)
			if err != nil {
				return
			}
			if start := int(packet[0]&0xf) * 4; start+udpHeaderSize < n {
				see(packet[start:n])
			}
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = raw.Read(func(fd uintptr) bool { drain(fd); return false })
	}()
	return func() {
		_ = f.SetReadDeadline(time.Now())
		<-done
		_ = raw.Control(drain)
		_ = f.Close()
	}, nil
}

// filterPackets has the kernel give a raw socket only what the request is for.
func filterPackets(fd int, req *socketRequest) error {
	const dnsPort, syn, ack = 53, 0x02, 0x10
	load, mask, want := unix.SockFilter{Code: unix.BPF_LD | unix.BPF_H | unix.BPF_IND, K: portOffset}, ^uint32(0), uint32(dnsPort)
	if req.Kind == socketConnections {
		load, mask, want = unix.SockFilter{Code: unix.BPF_LD | unix.BPF_B | unix.BPF_IND, K: tcpFlagsOffset}, syn|ack, syn
		if err := bind(fd, req.Address); err != nil {
			return err
		}
	}
	program := []unix.SockFilter{
		{Code: unix.BPF_LDX | unix.BPF_B | unix.BPF_MSH}, // the length of the IP header
		load,
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: mask},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: want, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: ^uint32(0)},
		{Code: unix.BPF_RET | unix.BPF_K},
	}
	filter := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	return os.NewSyscallError("setsockopt", unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &filter))
}
