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
	// credential may be one, so its value is never kept.
	credential = regexp.MustCompile(`(?i)auth($|[^o]|ori[sz])|cookie|token|secret|passw|credential|signature|session|jwt|key$|^(sig|pwd)$`)
	// surelyCredential is not compared either. Other names, such as key or pageToken, may say what is being asked for.
	surelyCredential = regexp.MustCompile(`(?i)auth($|[^o]|ori[sz])|cookie|secret|passw|credential|signature|jwt|(api|access|private|subscription|security)[-_]?(key|token)|^(sig|pwd)$`)
	// ofClient is a request's header that differs each time that the same thing is asked, or with the machine that asks.
	ofClient = regexp.MustCompile(`(?i)(^|-)(trace\w*|(request|correlation|invocation)-?id)($|-)|^((x-amz-)?(date|user-agent)|npm-(session|in-ci)|x-goog-api-client)$`)
	// ofConnection describes one hop, and not what it carries.
	ofConnection = regexp.MustCompile(`(?i)^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|http2-settings|expect|accept-encoding)$`)
	// ofOccasion is a response's header that differs each time that the same thing is said, or with the machine that says it.
	ofOccasion = regexp.MustCompile(`(?i)(^|-)(timer|timing|runtime|served-by|ratelimit|trace\w*|(request|correlation)-?id)($|-)|` +
		`^(date|age|expires|via|nel|user-agent|alt-svc|report(-to|ing-endpoints)|source-age|cache-status|(cf|npm|fastly|x-(cache|amzn?|azure|fastly|goog|guploader|varnish|envoy))(-.*)?)$`)
)

// keyOf leaves out what varies by itself. The other headers and the body all count,
// so that a patch that sends the wrong thing cannot get the answer to the right one.
func keyOf(r *http.Request, body []byte) key {
	var text bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		switch {
		case name == "Cookie", name == "Content-Length", ofConnection.MatchString(name), ofClient.MatchString(name):
		case surelyCredential.MatchString(name):
			fmt.Fprintf(&text, "%s\n", name)
		default:
			fmt.Fprintf(&text, "%s: %q\n", name, r.Header[name])
		}
	}
	fmt.Fprintf(&text, "%q\n", redactQuery(r.URL.RawQuery, surelyCredential))
	kind, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind == "application/x-www-form-urlencoded" {
		body = []byte(redactQuery(string(body), surelyCredential))
	}
	all := append(append(text.Bytes(), '\n'), body...)
	if boundary := params["boundary"]; boundary != "" { // which is random
		all = bytes.ReplaceAll(all, []byte(boundary), []byte("-"))
	}
	return key{r.Method, redactURL(r.URL), manifests.Sum(all)}
}

func redactURL(u *url.URL) string {
	clean := *u
	clean.User, clean.RawQuery = nil, redactQuery(u.RawQuery, credential)
	clean.Fragment, clean.RawFragment = redactQuery(u.Fragment, credential), ""
	return notASCII.ReplaceAllStringFunc(clean.String(), url.QueryEscape)
}

// notASCII matches what a query may hold unescaped, and a document may not.
var notASCII = regexp.MustCompile(`[^\x00-\x7f]+`)

func redactQuery(query string, names *regexp.Regexp) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); ok && names.MatchString(name) {
			pairs[i] = name + "=" + redacted
		}
	}
	return strings.Join(pairs, "&")
}

// link matches what may be a URL in a header's value.
var link = regexp.MustCompile(`[^\s<>"]*[?#@][^\s<>"]*`)

// redactLink changes nothing but a URL that holds a credential.
func redactLink(text string) string {
	u, err := url.Parse(text)
	if err != nil || u.User == nil && redactQuery(u.RawQuery, credential) == u.RawQuery && redactQuery(u.Fragment, credential) == u.Fragment {
		return text
	}
	return redactURL(u)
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
			lines = append(lines, manifests.Raw(name+": "+link.ReplaceAllStringFunc(value, redactLink)))
		}
	}
	return lines
}
