package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

// With these, a registry has about half a minute to recover, or longer if it says how long.
const (
	attempts     = 7
	firstPause   = 500 * time.Millisecond
	longestPause = 5 * time.Minute
)

// retrier repeats a request that was answered with 429 or 5xx, or whose
// connection was dropped before the answer.
type retrier struct {
	next    http.RoundTripper
	waiting func(reason string)
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		resp, err := r.next.RoundTrip(req)
		if attempt == attempts || req.Body != nil && req.GetBody == nil {
			return resp, err
		}
		pause, reason := backOff(attempt), "dropped the connection"
		switch {
		case err != nil && !dropped(req, err):
			return nil, err
		case err != nil:
		case resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode < http.StatusInternalServerError:
			return resp, nil
		default:
			pause, reason = max(pause, retryAfter(resp.Header.Get("Retry-After"))), "answered "+resp.Status
			if pause > longestPause { // a quota that lasts for hours: the user should hear of it
				return resp, nil
			}
			_ = resp.Body.Close()
		}
		r.waiting(fmt.Sprintf("%s %s; trying again in %s", req.URL.Host, reason, pause.Round(100*time.Millisecond)))
		if err := sleep(req.Context(), pause); err != nil {
			return nil, err
		}
		if req.Body != nil {
			req = req.Clone(req.Context())
			if req.Body, err = req.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// dropped leaves out the first request, /v2/, which is tried with TLS even on a
// local registry that has none.
func dropped(req *http.Request, err error) bool {
	return req.URL.Path != "/v2/" &&
		(errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET))
}

func backOff(attempt int) time.Duration { return firstPause << (attempt - 1) }

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
