package oci

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// With these, a registry has about half a minute to recover, or longer if it says how long.
const (
	attempts     = 7
	firstPause   = 500 * time.Millisecond
	longestPause = 5 * time.Minute
)

// retrier repeats a request that was answered with 429 or 5xx.
type retrier struct {
	next    http.RoundTripper
	waiting func(reason string)
}

func (r *retrier) RoundTrip(req *http.Request) (*http.Response, error) {
	for attempt := 1; ; attempt++ {
		resp, err := r.next.RoundTrip(req)
		if err != nil || attempt == attempts || req.Body != nil && req.GetBody == nil ||
			resp.StatusCode != http.StatusTooManyRequests && resp.StatusCode < http.StatusInternalServerError {
			return resp, err
		}
		pause := max(backOff(attempt), retryAfter(resp.Header.Get("Retry-After")))
		if pause > longestPause { // a quota that lasts for hours: the user should hear of it
			return resp, nil
		}
		_ = resp.Body.Close()
		r.waiting(fmt.Sprintf("%s answered %s; trying again in %s", req.URL.Host, resp.Status, pause.Round(100*time.Millisecond)))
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
