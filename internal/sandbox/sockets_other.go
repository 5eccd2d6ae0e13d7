//go:build !linux

package sandbox

import (
	"context"
	"net"
	"net/netip"
)

// Listen fails, as Start does.
func (*Sandbox) Listen(context.Context, netip.AddrPort) (net.Listener, error) {
	return nil, unsupported()
}

// ListenPacket fails, as Start does.
func (*Sandbox) ListenPacket(context.Context, netip.AddrPort) (net.PacketConn, error) {
	return nil, unsupported()
}

// WatchLookups fails, as Start does.
func (*Sandbox) WatchLookups(context.Context, func([]byte)) (stop func(), err error) {
	return nil, unsupported()
}

// WatchConnections fails, as Start does.
func (*Sandbox) WatchConnections(context.Context, netip.Addr, func(uint16)) (stop func(), err error) {
	return nil, unsupported()
}
