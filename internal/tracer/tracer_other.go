//go:build !linux || !amd64

package tracer

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/unix"
)

// Check returns an error unless this process can trace its children.
func Check() error {
	return fmt.Errorf("tracing is written only for Linux on amd64, and this is %s on %s", runtime.GOOS, runtime.GOARCH)
}

// Tracer cannot be made here.
type Tracer struct{}

// New returns the error of Check.
func New(Config) (*Tracer, error) { return nil, Check() }

// Run returns the error of Check.
func (*Tracer) Run(int, []string) (unix.WaitStatus, error) { return 0, Check() }

// Serve has nothing to do.
func (*Tracer) Serve(<-chan struct{}) {}
