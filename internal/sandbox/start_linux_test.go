package sandbox

import (
	"context"
	"errors"
	"testing"
)

func TestAFailedStartReturns(t *testing.T) {
	_, err := Start(t.Context(), Spec{Lower: t.TempDir() + "/absent"})
	if _, ok := errors.AsType[*StartError](err); !ok {
		t.Errorf("got %v, want a StartError", err)
	}
}

func TestACancelledStartReturns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Start(ctx, Spec{Lower: t.TempDir()}); err == nil {
		t.Error("a sandbox started")
	}
}
