package recording

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"reprise/manifests"
	"reprise/store"
)

// Source has the answers to a sandbox's requests. It is a *Player or a *Recorder.
type Source interface {
	// endpoints are where requests may go. A host may start with "*.".
	endpoints() []Endpoint
	// answer writes the answer to a request that this sandbox has made n times before.
	// Any error but errUnanswered is the store's.
	answer(w http.ResponseWriter, r *http.Request, k key, n int) error
}

var errUnanswered = errors.New("the request has no answer")

// Endpoint is a host name or an IPv4 address, and a port.
type Endpoint struct {
	Host string
	Port uint16
}

// EndpointOf returns where a URL leads. The port is 0 if it is not valid.
func EndpointOf(u *url.URL) Endpoint {
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usualPorts[u.Scheme]), 10, 16)
	if err != nil {
		port = 0
	}
	return Endpoint{strings.ToLower(u.Hostname()), uint16(port)}
}

var usualPorts = map[string]string{"http": "80", "https": "443"}

// Covers reports whether e, whose host may start with "*.", stands for other.
func (e Endpoint) Covers(other Endpoint) bool { return e.Port == other.Port && e.names(other.Host) }

func (e Endpoint) isWildcard() bool { return strings.HasPrefix(e.Host, "*.") }

func (e Endpoint) names(host string) bool {
	return e.Host == host || e.isWildcard() && strings.HasSuffix(host, e.Host[1:])
}

// sharedAddress is where every name but localhost leads, in a sandbox.
var sharedAddress = netip.AddrFrom4([4]byte{127, 0, 2, 1})

func (e Endpoint) address() netip.Addr {
	if e.Host == "localhost" {
		return netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if literal, err := netip.ParseAddr(e.Host); err == nil {
		return literal
	}
	return sharedAddress
}

// Player answers from a recording.
type Player struct {
	store     *store.Store
	responses map[key][]manifests.Response
	recorded  []Endpoint
}

// NewPlayer loads a recording. A zero digest gives a Player that has no answers.
func NewPlayer(s *store.Store, d manifests.Digest) (*Player, error) {
	p := &Player{store: s, responses: map[key][]manifests.Response{}}
	if d.IsZero() {
		return p, nil
	}
	var doc manifests.Recording
	if err := s.Load(d, &doc); err != nil {
		return nil, fmt.Errorf("read the recording: %w", err)
	}
	for _, e := range doc.Exchanges {
		u, err := url.Parse(e.URL)
		if err != nil {
			return nil, fmt.Errorf("read the recording: %w", err)
		}
		for _, response := range e.Responses {
			if response.Status < http.StatusOK || response.Status > 999 {
				return nil, fmt.Errorf("read the recording: %.200s has the status %d", e.URL, response.Status)
			}
		}
		p.responses[key{e.Method, e.URL, e.Variant}] = e.Responses
		p.recorded = append(p.recorded, EndpointOf(u))
	}
	return p, nil
}

func (p *Player) endpoints() []Endpoint { return p.recorded }

func (p *Player) answer(w http.ResponseWriter, r *http.Request, k key, n int) error {
	responses := p.responses[k]
	if len(responses) == 1 {
		n = 0
	}
	if n >= len(responses) {
		return errUnanswered
	}
	return play(p.store, w, r, responses[n])
}

func play(s *store.Store, w http.ResponseWriter, r *http.Request, response manifests.Response) error {
	if err := s.Verify(response.Body, response.Size); err != nil {
		return err
	}
	if r.Method != http.MethodHead {
		w.Header().Set("Content-Length", strconv.FormatInt(response.Size, 10))
	}
	for _, line := range response.Headers {
		name, value, _ := strings.Cut(string(line), ": ")
		w.Header().Add(name, value)
	}
	w.WriteHeader(response.Status)
	return s.Copy(toClient{w}, response.Body, response.Size)
}

// toClient sends at once, and takes it for no error if the client has gone.
type toClient struct{ w http.ResponseWriter }

func (c toClient) Write(p []byte) (int, error) {
	_, _ = c.w.Write(p)
	_ = http.NewResponseController(c.w).Flush()
	return len(p), nil
}
