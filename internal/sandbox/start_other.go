//go:build !linux

package sandbox

import (
	"context"
	"runtime"
)

func unsupported() error {
	return &StartError{Step: StepNamespaces, Reason: "they are a feature of Linux, and this is " + runtime.GOOS}
}

// Start fails, since only Linux has the namespaces.
func Start(context.Context, Spec) (*Sandbox, error) { return nil, unsupported() }

// Owner fails, as Start does.
func Owner() (uid, gid int, err error) { return 0, 0, unsupported() }

// CPUs returns no CPU.
func CPUs() []int { return nil }

// HostLimits returns no limit.
func HostLimits() []string { return nil }
