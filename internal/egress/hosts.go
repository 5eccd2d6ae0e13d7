package egress

import (
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"reprise/internal/recording"
)

// Indexes returns the usual package indexes, as hosts for [New].
func Indexes() []string {
	return []string{
		"pypi.org", "pypi.python.org", "files.pythonhosted.org",
		"registry.npmjs.org", "registry.yarnpkg.com",
		"proxy.golang.org", "sum.golang.org",
		"crates.io", "index.crates.io", "static.crates.io",
		"repo.maven.apache.org", "repo1.maven.org", "plugins.gradle.org", "plugins-artifacts.gradle.org",
		"conda.anaconda.org", "repo.anaconda.com",
		"rubygems.org", "index.rubygems.org",
		"packagist.org", "repo.packagist.org",
		"api.nuget.org",
	}
}

// hostName ends in a label that starts with a letter, since some resolvers read 127.1 or 0x7f000001 as an address.
var hostName = regexp.MustCompile(`^(\*\.)?([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z][a-z0-9-]{0,62}$`)

// parseHost reads HOST or HOST:PORT. With no port, it stands for 80 and 443.
func parseHost(text string) ([]recording.Endpoint, error) {
	host, portText, hasPort := strings.Cut(strings.ToLower(text), ":")
	port, portErr := strconv.ParseUint(portText, 10, 16)
	address, err := netip.ParseAddr(host)
	isAddress := err == nil && !address.IsUnspecified() && !address.IsMulticast()
	if !isAddress && !hostName.MatchString(host) || hasPort && (portErr != nil || port == 0) {
		if _, after, ok := strings.Cut(text, "@"); ok { // what comes before it may be a password
			text = "...@" + after
		}
		return nil, fmt.Errorf("%.100q is not a host to allow: want a name, *.DOMAIN or an IPv4 address, with :PORT or without, and no scheme or path", text)
	}
	if hasPort {
		return []recording.Endpoint{{Host: host, Port: uint16(port)}}, nil
	}
	return []recording.Endpoint{{Host: host, Port: 80}, {Host: host, Port: 443}}, nil
}

// internalRanges are not private by the letter, and lead to a provider's own services or to this machine.
var internalRanges = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"), netip.MustParsePrefix("100.64.0.0/10"), netip.MustParsePrefix("168.63.129.16/32"),
	netip.MustParsePrefix("192.0.0.0/24"), netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("::/96"), netip.MustParsePrefix("64:ff9b:1::/48"), netip.MustParsePrefix("fec0::/10"),
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func isPrivate(a netip.Addr) bool {
	if a = a.Unmap().WithZone(""); nat64.Contains(a) {
		a = netip.AddrFrom4([4]byte(a.AsSlice()[12:]))
	}
	for _, r := range internalRanges {
		if r.Contains(a) {
			return true
		}
	}
	return !a.IsGlobalUnicast() || a.IsPrivate()
}
