package recording

import (
	"bytes"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"reprise/manifests"
)

// key is all that tells one request from another.
type key struct {
	method, url string
	variant     manifests.Digest
}

const redacted = "REDACTED"

// These match the names of headers and of query parameters.
var (
	credential = regexp.MustCompile(`(?i)auth($|[^o]|ori[sz])|cookie|token|secret|passw|credential|signature|session|jwt|(api|access|private|subscription)[-_]?key|^(key|sig|pwd)$`)
	// ofConnection describes one hop, and not what it carries.
	ofConnection = regexp.MustCompile(`(?i)^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|accept-encoding)$`)
	// ofOccasion differs each time that the same thing is said, or with the machine that says it.
	ofOccasion = regexp.MustCompile(`(?i)(^|-)(timer|timing|runtime|served-by|ratelimit|trace\w*|(request|correlation)-?id)($|-)|` +
		`^(date|age|expires|via|nel|user-agent|alt-svc|report(-to|ing-endpoints)|source-age|cache-status|(cf|npm|fastly|x-(cache|amzn?|azure|fastly|goog|guploader|varnish|envoy))(-.*)?)$`)
)

// keyOf leaves out what varies by itself. The other headers and the body all count,
// so that a patch that sends the wrong thing cannot get the answer to the right one.
func keyOf(r *http.Request, body []byte) key {
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		switch {
		case name == "Cookie", name == "Content-Length", ofConnection.MatchString(name), ofOccasion.MatchString(name):
		case credential.MatchString(name):
			fmt.Fprintf(&text, "%s\n", name)
		default:
			fmt.Fprintf(&text, "%s: %q\n", name, r.Header[name])
		}
	}
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind == "application/x-www-form-urlencoded" {
		body = []byte(redactQuery(string(body)))
	}
	all := append(append(text.Bytes(), '\n'), body...)
	if boundary := params["boundary"]; boundary != "" { // which is random
		all = bytes.ReplaceAll(all, []byte(boundary), []byte("-"))
	}
	return key{r.Method, redactURL(r.URL), manifests.Sum(all)}
}

func redactURL(u *url.URL) string {
	clean := *u
	clean.User, clean.RawQuery = nil, redactQuery(u.RawQuery)
	return notASCII.ReplaceAllStringFunc(clean.String(), url.QueryEscape)
}

// notASCII matches what a query may hold unescaped, and a document may not.
var notASCII = regexp.MustCompile(`[^\x00-\x7f]+`)

func redactQuery(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); ok && credential.MatchString(name) {
			pairs[i] = name + "=" + redacted
		}
	}
	return strings.Join(pairs, "&")
}

// keptHeaders returns the headers of a response as they are recorded.
func keptHeaders(method string, h http.Header) []manifests.Raw {
	var lines []manifests.Raw
	for _, name := range slices.Sorted(maps.Keys(h)) {
		isSecret := credential.MatchString(name) && name != "Www-Authenticate" && !strings.HasPrefix(name, "Access-Control-")
		if isSecret || ofConnection.MatchString(name) || ofOccasion.MatchString(name) || name == "Content-Length" && method != http.MethodHead {
			continue
		}
		for _, value := range h[name] {
			if u, err := url.Parse(value); err == nil && strings.HasSuffix(name, "Location") && (u.User != nil || redactQuery(u.RawQuery) != u.RawQuery) {
				value = redactURL(u)
			}
			lines = append(lines, manifests.Raw(name+": "+value))
		}
	}
	return lines
}
