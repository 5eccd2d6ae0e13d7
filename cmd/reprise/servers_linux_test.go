package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/net/dns/dnsmessage"
)

// nameServerVariable gives a script's reprise a name server of the script's own, in place of this machine's.
const nameServerVariable = "TEST_NAME_SERVER"

func init() {
	if address := os.Getenv(nameServerVariable); address != "" {
		net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "udp", address)
		}}
	}
}

// serve FOLDER starts real servers on loopback, until `! serve`. $HTTPS and $HTTP are the ports of a
// site, whose certificate is in ca.pem, and $PROXY is that of a proxy to it. Every name leads
// to 127.0.0.1. Requests are logged in served.log.
func cmdServe(ts *testscript.TestScript, stop bool, args []string) {
	running := ts.Value(serversKey{}).(*[]func())
	stopAll := func() {
		for _, end := range *running {
			end()
		}
		*running = nil
	}
	if stop {
		stopAll()
		return
	}
	ts.Defer(stopAll)
	file, err := os.Create(ts.MkAbs("served.log"))
	ts.Check(err)
	ts.Defer(func() { _ = file.Close() })
	served := log.New(file, "", 0)
	start := func(variable string, h http.Handler, config *tls.Config) *httptest.Server {
		s := httptest.NewUnstartedServer(h)
		if s.TLS, s.Config.ErrorLog = config, served; config != nil {
			s.StartTLS()
		} else {
			s.Start()
		}
		*running = append(*running, s.Close)
		ts.Setenv(variable, fmt.Sprint(s.Listener.Addr().(*net.TCPAddr).Port))
		return s
	}
	h := site(ts.MkAbs(args[0]), served)
	secure := start("HTTPS", h, &tls.Config{Certificates: []tls.Certificate{selfSigned(ts)}})
	start("HTTP", h, nil)
	start("PROXY", tunnelTo(secure.Listener.Addr().String(), served), nil)
	names, err := net.ListenPacket("udp", "127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { _ = names.Close() })
	go resolveToLoopback(names)
	ts.Setenv(nameServerVariable, names.LocalAddr().String())
	ts.Setenv("SSL_CERT_FILE", ts.MkAbs("ca.pem"))
}

type serversKey struct{}

// site has a folder's files, and a few pages that do something.
func site(dir string, served *log.Logger) http.Handler {
	var requests, count atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		data, err := os.ReadFile(dir + r.URL.Path)
		if err != nil {
			data, err = os.ReadFile(dir + r.URL.Path + "/index.html")
		}
		if err != nil {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(data)
	})
	mux.HandleFunc("/count", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "count", count.Add(1)) })
	mux.HandleFunc("/reset", func(http.ResponseWriter, *http.Request) { count.Store(0) })
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "echo", r.FormValue("word"), r.Header.Get("X-Mode"))
	})
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 20<<20)) })
	mux.HandleFunc("/cut", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "half")
	})
	mux.HandleFunc("/go", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.FormValue("to"))
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hush-password" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Set-Cookie", "id=hush-cookie")
		w.Header().Set("Location", "/inside?signature=hush-link")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("/inside", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(w, "welcome", r.Header.Get("Cookie") == "id=hush-cookie" && r.FormValue("signature") == "hush-link")
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Println(r.Method, r.Host+r.URL.Path)
		w.Header().Set("X-Request-Id", fmt.Sprint(requests.Add(1)))
		mux.ServeHTTP(w, r)
	})
}

// tunnelTo is a proxy for which every host is at one address.
func tunnelTo(address string, served *log.Logger) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		served.Println(r.Method, r.Host)
		far, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = far.Close() }()
		if near, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			_, _ = io.Copy(far, near)
		}
	})
}

func selfSigned(ts *testscript.TestScript) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	ts.Check(err)
	template := &x509.Certificate{
		DNSNames: []string{"localhost", "*.site.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv4(192, 0, 2, 1)},
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("ca.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o644))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}

// resolveToLoopback knows every name but those that start with "far.".
func resolveToLoopback(conn net.PacketConn) {
	for packet := make([]byte, 2048); ; {
		n, from, err := conn.ReadFrom(packet)
		if err != nil {
			return
		}
		var m dnsmessage.Message
		if m.Unpack(packet[:n]) != nil {
			continue
		}
		m.Response, m.Authoritative = true, true
		if q := m.Questions[0]; strings.HasPrefix(q.Name.String(), "far.") {
			m.RCode = dnsmessage.RCodeNameError
		} else if q.Type == dnsmessage.TypeA {
			m.Answers = []dnsmessage.Resource{{
				Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
			}}
		}
		answer, _ := m.Pack()
		_, _ = conn.WriteTo(answer, from)
	}
}

// expand FILE... replaces ${HTTPS} and ${HTTP} in files by those ports.
func cmdExpand(ts *testscript.TestScript, _ bool, args []string) {
	ports := strings.NewReplacer("${HTTPS}", ts.Getenv("HTTPS"), "${HTTP}", ts.Getenv("HTTP"))
	for _, name := range args {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(ports.Replace(ts.ReadFile(name))), 0o644))
	}
}
