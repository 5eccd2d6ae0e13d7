package manifests

// InputNetwork is a Recording. Inputs that lack it have no network, which is not the same as unknown.
const InputNetwork InputKind = "network"

// Recording is what hosts answered to an instance's requests. It holds no credentials.
type Recording struct {
	Header
	// Exchanges are sorted by URL, method and variant.
	Exchanges []Exchange `json:"exchanges"`
}

// Exchange is a request and its answers.
type Exchange struct {
	Method string `json:"method"`
	URL    string `json:"url"`
	// Variant is the digest of the request's body and of the headers that count. It names no object.
	Variant Digest `json:"variant"`
	// Responses are given in order. If there is only one, it is given every time.
	Responses []Response `json:"responses"`
}

// Download is what reports call the exchange, such as "GET https://example.com/a".
func (e *Exchange) Download() string { return e.Method + " " + e.URL }

// Response is one answer to a request.
type Response struct {
	Status int `json:"status"`
	// Headers are lines of the form "Name: value", in order of name.
	Headers []Raw  `json:"headers,omitempty"`
	Body    Digest `json:"body"`
	Size    int64  `json:"size"`
}

func (*Recording) format() Format { return FormatRecording }

// Refs implements Document.
func (r *Recording) Refs() []Ref {
	var out []Ref
	for _, e := range r.Exchanges {
		for _, response := range e.Responses {
			out = append(out, blobs(response.Body)...)
		}
	}
	return out
}

// Network is how an instance came by its recording.
type Network struct {
	// Allowed is what the command line let capture reach. It allows nothing again.
	Allowed []string `json:"allowed,omitempty"`
	// Path holds the recording and its bodies. It is absent if nothing was recorded.
	Path StorePath `json:"path,omitzero"`
}

// Service is a program that runs beside the tests.
type Service struct {
	Name string `json:"name"`
	// Command is a shell command, started in the repository.
	Command string `json:"command"`
	// Ready is a shell command that succeeds once the service can be used.
	Ready string `json:"ready"`
	// Hosts are names that lead to 127.0.0.1.
	Hosts []string `json:"hosts,omitempty"`
}
