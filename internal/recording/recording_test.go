package recording

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"reprise/manifests"
)

func TestCertificatesAreSteadyAndAlwaysValid(t *testing.T) {
	hosts := []string{"a.test", "127.0.0.1"}
	certificate, key, err := Certificate(hosts)
	if again, _, _ := Certificate(hosts); err != nil || !bytes.Equal(certificate, again) {
		t.Fatalf("two certificates differ, or: %v", err)
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		t.Fatal(err)
	}
	authority, err := Authority()
	roots := x509.NewCertPool()
	if err != nil || !roots.AppendCertsFromPEM(authority) {
		t.Fatalf("no authority: %v", err)
	}
	for _, year := range []int{1970, 1980, 2050, 9000} {
		for _, host := range hosts {
			if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host, CurrentTime: time.Date(year, 1, 2, 0, 0, 0, 0, time.UTC)}); err != nil {
				t.Errorf("%s in %d: %v", host, year, err)
			}
		}
	}
}

func TestWhichRequestsAreTheSame(t *testing.T) {
	// A request is "QUERY|HEADER|BODY".
	keyFor := func(text string) key {
		parts := strings.Split(text, "|")
		r := httptest.NewRequest(http.MethodPost, "https://a.test/?"+parts[0], nil)
		if name, value, ok := strings.Cut(parts[1], ": "); ok {
			r.Header.Set(name, value)
		}
		return keyOf(r, []byte(parts[2]))
	}
	const form = "Content-Type: application/x-www-form-urlencoded"
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"|User-Agent: pip on Linux 6|", "|User-Agent: pip on Linux 7|", true},
		{"|Npm-Session: 1|", "|Npm-Session: 2|", true},
		{"|Authorization: 1|", "|Authorization: 2|", true},
		{"access_token=1||", "access_token=2||", true},
		{"key=apple||", "key=banana||", false},
		{"pageToken=1||", "pageToken=2||", false},
		{"|X-Amz-Target: Get|", "|X-Amz-Target: Delete|", false},
		{"|" + form + "|password=1", "|" + form + "|password=2", true},
		{"|Content-Type: multipart/form-data; boundary=x1|--x1", "|Content-Type: multipart/form-data; boundary=x2|--x2", true},
		{"|Authorization: 1|", "||", false},
		{"author=1||", "author=2||", false},
		{"|Accept: a|", "|Accept: b|", false},
		{"|Range: bytes=0-1|", "|Range: bytes=0-2|", false},
		{"|X-Start-Date: 1|", "|X-Start-Date: 2|", false},
		{"|" + form + "|user=1", "|" + form + "|user=2", false},
		{"a=\xfe||", "a=\xff||", false},
	} {
		a, b := keyFor(c.a), keyFor(c.b)
		if (a == b) != c.same {
			t.Errorf("%q and %q are the same: %v", c.a, c.b, a == b)
		}
		if _, err := manifests.Encode(&manifests.Recording{Exchanges: []manifests.Exchange{{URL: a.url, Variant: a.variant}}}); err != nil {
			t.Error(err)
		}
	}
}

func TestKeptHeaders(t *testing.T) {
	got := keptHeaders(http.MethodGet, http.Header{
		"Date": {"now"}, "Age": {"1"}, "X-Cache-Hits": {"1"}, "X-Github-Request-Id": {"1"}, "Set-Cookie": {"a=b"}, "Content-Length": {"1"},
		"Location": {"https://me:hush@a.test/?sig=hush&page=2"}, "Access-Control-Max-Age": {"1"}, "Link": {"b", "a"}, "Www-Authenticate": {"Basic"},
	})
	want := []manifests.Raw{"Access-Control-Max-Age: 1", "Link: b", "Link: a", "Location: https://a.test/?sig=REDACTED&page=2", "Www-Authenticate: Basic"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
