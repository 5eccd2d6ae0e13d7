package sandbox

import "net/netip"

// socketRequest asks for a socket in the sandbox's network, for reprise to hold.
// It leads nowhere else, and no program gets it.
type socketRequest struct {
	Kind    string
	Address netip.AddrPort
}

const (
	socketStream   = "tcp"
	socketDatagram = "udp"
	// socketLookups gets a copy of each datagram to port 53, whether or not anything listens there.
	socketLookups = "lookups"
	// socketConnections gets a copy of the first packet of each connection to an address.
	socketConnections = "connections"
)
