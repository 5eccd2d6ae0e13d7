// Package recording answers a sandbox's HTTP and HTTPS requests from a recording,
// and makes such recordings. Programs are not told of a proxy: host names lead to
// listeners on the sandbox's own loopback. Start with [Serve].
//
// Nothing here dials. A [Recorder] reaches real hosts through the [Upstream] that it is given.
package recording

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"reprise/internal/sandbox"
)

// Limits on what one sandbox can make this process hold.
const (
	maxListeners   = 64
	maxRequestBody = 16 << 20
	maxUploads     = 8
	maxMissed      = 200
)

// Server is the network of one sandbox.
type Server struct {
	source  Source
	names   []string
	ctx     context.Context
	closers []func()
	uploads chan struct{}
	// answering is read-locked by each request.
	answering sync.RWMutex

	mu     sync.Mutex
	asked  map[key]int
	missed map[string]bool
	fault  error
}

// Serve answers the sandbox's requests from source, until Close. The caller must make
// the names of [Server.Hosts] lead here, and have programs trust [Authority]. If source has no
// endpoints, nothing that a program can notice changes, and its look-ups are only noted.
func Serve(ctx context.Context, box *sandbox.Sandbox, source Source) (*Server, error) {
	s := &Server{source: source, uploads: make(chan struct{}, maxUploads), asked: map[key]int{}, missed: map[string]bool{}}
	var cancel context.CancelFunc
	s.ctx, cancel = context.WithCancel(ctx)
	s.closers = append(s.closers, cancel)
	if err := s.start(ctx, box); err != nil {
		_, _ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Server) start(ctx context.Context, box *sandbox.Sandbox) error {
	addresses, names := map[netip.AddrPort]bool{}, map[string]bool{}
	for _, e := range s.source.endpoints() {
		addresses[netip.AddrPortFrom(e.address(), e.Port)] = true
		if e.address() == sharedAddress { // so that a request by the other scheme is listed in full
			addresses[netip.AddrPortFrom(sharedAddress, 80)], addresses[netip.AddrPortFrom(sharedAddress, 443)] = true, true
		}
		if !e.isWildcard() {
			names[e.Host] = true
		}
	}
	if s.names = slices.Sorted(maps.Keys(names)); len(addresses) > maxListeners {
		return fmt.Errorf("the network needs %d ports and addresses, over the limit of %d", len(addresses), maxListeners)
	}
	if err := s.serveNames(ctx, box); err != nil || len(addresses) == 0 {
		return err
	}
	stop, err := box.WatchConnections(ctx, sharedAddress, func(port uint16) {
		if !addresses[netip.AddrPortFrom(sharedAddress, port)] {
			s.miss(fmt.Sprintf("*:%d", port))
		}
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, stop)
	web := &http.Server{Handler: http.HandlerFunc(s.handle), ErrorLog: log.New(io.Discard, "", 0), DisableGeneralOptionsHandler: true}
	s.closers = append(s.closers, func() { _ = web.Close() })
	config := &tls.Config{GetCertificate: s.certificate, NextProtos: []string{"http/1.1"}, SessionTicketsDisabled: true}
	for _, address := range slices.SortedFunc(maps.Keys(addresses), netip.AddrPort.Compare) {
		l, err := box.Listen(ctx, address)
		if err != nil {
			return err
		}
		either := listenForEither(l, config)
		go func() { _ = web.Serve(either) }()
	}
	return nil
}

// certificate is for every known host if the client names none, as for an address.
func (s *Server) certificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if hello.ServerName == "" {
		return issue(s.names)
	}
	return issue([]string{hello.ServerName})
}

// handle drops the connection where it has no answer. Any status could be taken for the host's.
func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	s.answering.RLock()
	defer s.answering.RUnlock()
	// A download is finished for the recording even if its client leaves.
	r = r.Clone(s.ctx)
	r.RequestURI, r.URL.Scheme, r.URL.User = "", "http", nil
	if r.TLS != nil {
		r.URL.Scheme = "https"
	}
	r.URL.Host = strings.TrimSuffix(strings.ToLower(r.Host), ":"+usualPorts[r.URL.Scheme])
	w.Header()["Date"], w.Header()["Content-Type"] = nil, nil // or Go would make them up
	err := s.answer(w, r)
	if err == nil {
		return
	}
	s.miss(r.Method + " " + redactURL(r.URL))
	if !errors.Is(err, errUnanswered) {
		s.mu.Lock()
		s.fault = fmt.Errorf("answer %s %.300s: %w", r.Method, redactURL(r.URL), err)
		s.mu.Unlock()
	}
	panic(http.ErrAbortHandler)
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) error {
	if s.ctx.Err() != nil || r.Method == http.MethodConnect || r.URL.Opaque != "" {
		return errUnanswered
	}
	var body []byte
	if r.ContentLength != 0 {
		s.uploads <- struct{}{}
		defer func() { <-s.uploads }()
		var err error
		if body, err = io.ReadAll(io.LimitReader(r.Body, maxRequestBody+1)); err != nil || len(body) > maxRequestBody {
			return errUnanswered
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	k := keyOf(r, body)
	s.mu.Lock()
	n := s.asked[k]
	s.asked[k]++
	s.mu.Unlock()
	err := s.source.answer(w, r, k, n)
	if err != nil { // a retry gets the answer that this request did not
		s.mu.Lock()
		if s.asked[k]--; s.asked[k] == 0 {
			delete(s.asked, k)
		}
		s.mu.Unlock()
	}
	return err
}

func (s *Server) miss(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.missed) < maxMissed {
		s.missed[fmt.Sprintf("%.500s", what)] = true
	}
}

// Close returns, sorted, each request that had no answer as "METHOD URL", each other
// name that was looked up, and each other port of a known name as "*:PORT". With an error, an
// answer was lost to the store, and what the sandbox did cannot be relied on.
func (s *Server) Close() (missed []string, err error) {
	for _, stop := range s.closers {
		stop()
	}
	s.answering.Lock()
	defer s.answering.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Sorted(maps.Keys(s.missed)), s.fault
}
