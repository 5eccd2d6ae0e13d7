package gateway

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"reprise/internal/chat"
)

// relay passes on a stream, each event as it comes. Until the first has gone out, a failure can still be tried again.
func (x *exchange) relay(resp *http.Response, source *watched) error {
	stream, whole := chat.NewStream(x.request.api()), false
	source.before = func() { // one write takes all the events that came together
		if x.begun() {
			x.flush()
		}
	}
	defer source.before()
	for e, err := range chat.Events(source) {
		if whole && err != nil {
			break
		} else if err != nil {
			return x.dropped("broke off its stream", err)
		}
		if stream.Add(e); stream.Ended() && !whole {
			if err := x.conclude(stream, resp); err != nil {
				return err
			}
			// What may follow is a courtesy, and reading to the end keeps the connection.
			whole, source.patience = true, lingering/2
		}
		if !x.begun() {
			x.begin(resp.StatusCode, linesOf(resp.Header))
		}
		if x.counted != nil {
			e.Raw = withoutUsage(e)
		}
		x.more(e.Raw)
	}
	if whole {
		return nil
	}
	return x.conclude(stream, resp)
}

// conclude counts a stream's answer, or returns why there is none.
func (x *exchange) conclude(stream *chat.Stream, resp *http.Response) error {
	a, err := stream.Answer()
	var failure *chat.Failure
	switch {
	case err == nil:
		x.live.count(x.call, x.model, a)
	case !errors.As(err, &failure):
		return &transient{error: fmt.Errorf("broke off its stream: %w", err)}
	case !aboutThePrompt.MatchString(failure.Code):
		return failed("sent an error in its stream", failure, resp.Header)
	case a.Usage.Counted:
		x.live.count(x.call, x.model, a)
	}
	x.settle()
	return nil
}

// askForUsage returns the body of a request for a stream of Chat Completions that does
// not ask for usage, changed so that it does. For any other request, it returns nil.
func askForUsage(r *request, keys fields) []byte {
	options := keys["streamoptions"]
	if r.api() != chat.Completions || keys["stream"].Type != gjson.True || options.Get("include_usage").Bool() {
		return nil
	}
	wanted := []string{`"include_usage":true`}
	if !options.Exists() {
		end := bytes.LastIndexByte(r.body, '}')
		return fmt.Appendf(r.body[:end:end], `,"stream_options":{%s}}`, wanted[0])
	}
	if options = gjson.GetBytes(r.body, "stream_options"); !options.IsObject() && options.Raw != "null" {
		return nil
	}
	for key, value := range options.ForEach {
		if key.Exists() && key.Str != "include_usage" {
			wanted = append(wanted, key.Raw+":"+value.Raw)
		}
	}
	start := options.Index
	return fmt.Appendf(r.body[:start:start], "{%s}%s", strings.Join(wanted, ","), r.body[start+len(options.Raw):])
}

// refusesUsage reports whether a complaint is about what askForUsage added.
func refusesUsage(body []byte) bool {
	return bytes.Contains(body, []byte("stream_options")) || bytes.Contains(body, []byte("include_usage"))
}

// withoutUsage returns an event as it would be had usage not been asked for. That
// adds a last chunk with no choices, and "usage":null to the others.
func withoutUsage(e chat.Event) []byte {
	switch usage := gjson.Get(e.Data, "usage"); {
	case usage.IsObject() && !gjson.Get(e.Data, "choices.0").Exists():
		return nil
	case usage.Raw == "null":
		const space = " \t\r\n"
		before, after := e.Data[:usage.Index], e.Data[usage.Index+len(usage.Raw):]
		if before, plain := strings.CutSuffix(strings.TrimRight(before, space+":"), `"usage"`); plain {
			before, comma := strings.CutSuffix(strings.TrimRight(before, space), ",")
			if !comma {
				after = strings.TrimLeft(after, space+",")
			}
			return e.WithData(before + after).Raw
		}
	}
	return e.Raw
}
