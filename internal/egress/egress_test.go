package egress

import (
	"net/netip"
	"strings"
	"testing"

	"reprise/internal/recording"
)

func TestWhatAHostAllows(t *testing.T) {
	g, err := New(append(Indexes(), "A.test", "*.b.test:8443", "10.0.0.5:81"))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host string
		port uint16
		want bool
	}{
		{"a.test", 80, true}, {"a.test", 443, true}, {"a.test", 22, false}, {"x.a.test", 443, false}, {"aa.test", 443, false},
		{"x.y.b.test", 8443, true}, {"x.b.test", 443, false}, {"b.test", 8443, false}, {"xb.test", 8443, false},
		{"10.0.0.5", 81, true}, {"10.0.0.5", 80, false},
	} {
		if got := g.allows(recording.Endpoint{Host: c.host, Port: c.port}); got != c.want {
			t.Errorf("%s:%d is allowed: %v", c.host, c.port, got)
		}
	}
}

func TestMalformedHosts(t *testing.T) {
	for _, text := range []string{
		"", "*", "*.", "a.*.test", "*.0.0.1", "a.test:", "a.test:0", "a.test:65536", "a.test/simple", "https://a.test",
		"a b", "127.1", "0x7f000001", "0.0.0.0", "[::1]:80", "me:hush@a.test",
	} {
		if _, err := New([]string{text}); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

// This only judges addresses, and connects to none.
func TestPrivateAddressesMustBeNamed(t *testing.T) {
	g, err := New([]string{"a.test", "localhost", "10.0.0.5:80"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"192.0.2.1:80": true, "[2001:db8::1]:80": true, "10.0.0.5:80": true, "[::ffff:10.0.0.5]:80": true,
		"10.0.0.5:443": false, "10.0.0.6:80": false, "127.0.0.1:80": false, "0.0.0.0:80": false, "169.254.1.1:80": false, "100.64.0.1:80": false,
		"[::1]:80": false, "[::ffff:127.0.0.1]:80": false, "[fd00::1]:80": false, "[fe80::1%lo]:80": false, "[64:ff9b::a00:1]:80": false,
	} {
		if err := g.check("a.test", netip.MustParseAddrPort(address)); (err == nil) != want {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
