package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"reprise/manifests"
	"reprise/store"
)

// Limits on one recording.
const (
	maxBody      = 2 << 30
	maxBytes     = 8 << 30
	maxResponses = 100_000
)

// Upstream is the way to real hosts.
type Upstream interface {
	http.RoundTripper
	// Endpoints are all that RoundTrip may be asked to reach.
	Endpoints() []Endpoint
}

// Recorder answers from what it has recorded, and asks the real host for the rest.
// Sandboxes that use it in turn get the same answers, and the host is asked once.
type Recorder struct {
	store    *store.Store
	upstream Upstream
	warn     func(problem string)

	exchanges    sync.Map // key to *exchange
	bytes, count atomic.Int64
}

type exchange struct {
	sync.Mutex
	responses []manifests.Response
}

// NewRecorder returns an empty Recorder. warn is told, from any goroutine, why a
// request to an allowed host was not recorded.
func NewRecorder(s *store.Store, upstream Upstream, warn func(problem string)) *Recorder {
	return &Recorder{store: s, upstream: upstream, warn: warn}
}

func (rec *Recorder) endpoints() []Endpoint { return rec.upstream.Endpoints() }

func (rec *Recorder) answer(w http.ResponseWriter, r *http.Request, k key, n int) error {
	if !slices.ContainsFunc(rec.endpoints(), func(e Endpoint) bool { return e.Covers(EndpointOf(r.URL)) }) {
		return errUnanswered
	}
	entry, _ := rec.exchanges.LoadOrStore(k, new(exchange))
	e := entry.(*exchange)
	e.Lock()
	defer e.Unlock()
	if n < len(e.responses) {
		return play(rec.store, w, r, e.responses[n])
	}
	response, err := rec.fetch(w, r)
	if failed, ok := errors.AsType[hostError](err); ok {
		rec.warn(fmt.Sprintf("%s %.300s was not recorded: %v", k.method, k.url, failed.error))
		return errUnanswered
	} else if err == nil {
		e.responses = append(e.responses, response)
	}
	return err
}

// hostError is a failure to get an answer, as opposed to one to store it.
type hostError struct{ error }

// fetch passes the real answer on as it comes, with its cookies and signed links,
// since the next request may need them. It returns what is kept of it.
func (rec *Recorder) fetch(w http.ResponseWriter, r *http.Request) (kept manifests.Response, err error) {
	if rec.count.Add(1) > maxResponses {
		return kept, hostError{fmt.Errorf("a recording holds at most %d responses", maxResponses)}
	}
	maps.DeleteFunc(r.Header, func(name string, _ []string) bool { return ofConnection.MatchString(name) })
	if r.Header["User-Agent"] == nil {
		r.Header.Set("User-Agent", "") // or Go's would be sent
	}
	response, err := rec.upstream.RoundTrip(r)
	if err != nil {
		return kept, hostError{err}
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode < http.StatusOK {
		return kept, hostError{fmt.Errorf("the host answered with the status %d", response.StatusCode)}
	}
	for name, values := range response.Header {
		if !ofConnection.MatchString(name) {
			w.Header()[name] = values
		}
	}
	w.WriteHeader(response.StatusCode)
	kept = manifests.Response{Status: response.StatusCode, Headers: keptHeaders(r.Method, response.Header)}
	b := rec.store.NewBatch()
	defer b.Discard()
	if kept.Body, kept.Size, err = b.Put(io.TeeReader(&meteredBody{r: response.Body, total: &rec.bytes}, toClient{w})); err != nil {
		return kept, err
	}
	return kept, b.Commit()
}

// meteredBody holds a body to the limits, and marks its errors as the host's.
type meteredBody struct {
	r     io.Reader
	size  int64
	total *atomic.Int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.size += int64(n); b.total.Add(int64(n)) > maxBytes || b.size > maxBody {
		return 0, hostError{fmt.Errorf("a body may have %d GiB, and a recording %d GiB", maxBody>>30, maxBytes>>30)}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = hostError{err}
	}
	return n, err
}

// Recording returns what has been recorded. No sandbox may be using the Recorder.
func (rec *Recorder) Recording() *manifests.Recording {
	doc := new(manifests.Recording)
	for k, e := range rec.exchanges.Range {
		k, responses := k.(key), e.(*exchange).responses
		if len(responses) == 0 {
			continue
		}
		// How often a steady thing was asked for must not change the digest.
		if !slices.ContainsFunc(responses, func(r manifests.Response) bool { return !reflect.DeepEqual(r, responses[0]) }) {
			responses = responses[:1]
		}
		doc.Exchanges = append(doc.Exchanges, manifests.Exchange{Method: k.method, URL: k.url, Variant: k.variant, Responses: responses})
	}
	Sort(doc)
	return doc
}

// Sort puts a recording's exchanges in their order.
func Sort(doc *manifests.Recording) {
	slices.SortFunc(doc.Exchanges, func(a, b manifests.Exchange) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.Method, b.Method), cmp.Compare(a.Variant.Hex(), b.Variant.Hex()))
	})
}
