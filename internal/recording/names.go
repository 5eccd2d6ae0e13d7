package recording

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"reprise/internal/sandbox"
)

// nameServer is where a resolver asks when resolv.conf is empty.
var nameServer = netip.MustParseAddrPort("127.0.0.1:53")

// Hosts returns the lines that the sandbox's /etc/hosts needs.
func (s *Server) Hosts() string {
	var lines strings.Builder
	for _, name := range s.names {
		if (Endpoint{Host: name}).address() == sharedAddress {
			fmt.Fprintf(&lines, "%s\t%s\n", sharedAddress, name)
		}
	}
	return lines.String()
}

func (s *Server) serveNames(ctx context.Context, box *sandbox.Sandbox) error {
	stop, err := box.WatchLookups(ctx, s.noteLookup)
	if err != nil {
		return err
	}
	if s.closers = append(s.closers, stop); !slices.ContainsFunc(s.source.endpoints(), Endpoint.isWildcard) {
		return nil
	}
	conn, err := box.ListenPacket(ctx, nameServer)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = conn.Close() })
	go s.resolve(conn)
	return nil
}

// parseLookup returns a query for a host's address, and that host.
func parseLookup(packet []byte) (m dnsmessage.Message, host string, ok bool) {
	if m.Unpack(packet) != nil || m.Response || len(m.Questions) != 1 {
		return m, "", false
	}
	q := m.Questions[0]
	host = strings.ToLower(strings.TrimSuffix(q.Name.String(), "."))
	return m, host, q.Type == dnsmessage.TypeA || q.Type == dnsmessage.TypeAAAA
}

func (s *Server) knows(host string) bool {
	return slices.ContainsFunc(s.source.endpoints(), func(e Endpoint) bool { return e.names(host) })
}

func (s *Server) noteLookup(packet []byte) {
	if _, host, ok := parseLookup(packet); ok && !s.knows(host) {
		s.miss(url.PathEscape(host))
	}
}

// resolve is a name server, for the wildcards that /etc/hosts cannot hold. Only a Recorder has those.
func (s *Server) resolve(conn net.PacketConn) {
	packet := make([]byte, 2048)
	for {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		m, host, ok := parseLookup(packet[:n])
		m.Response, m.RecursionAvailable, m.Answers, m.Additionals = true, true, nil, nil
		if !ok || !s.knows(host) {
			m.RCode = dnsmessage.RCodeServerFailure
		} else if q := m.Questions[0]; q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
				Body:   &dnsmessage.AResource{A: sharedAddress.As4()},
			}}
		}
		if answer, err := m.Pack(); err == nil {
			_, _ = conn.WriteTo(answer, from) // the program may have gone
		}
	}
}

// HostsOf returns the hosts in what [Server.Close] listed, sorted, with their ports where a URL had one.
func HostsOf(missed []string) []string {
	var hosts []string
	for _, what := range missed {
		if _, rest, isRequest := strings.Cut(what, "://"); isRequest {
			what, _, _ = strings.Cut(rest, "/")
		}
		hosts = append(hosts, what)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}
