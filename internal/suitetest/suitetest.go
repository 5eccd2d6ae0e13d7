// Package suitetest gives tests a store, the demo's benchmark, and a reason to
// skip on a host that has no sandbox.
package suitetest

import (
	"os"
	"path/filepath"
	"testing"

	"reprise/capture"
	"reprise/internal/demo"
	"reprise/internal/disk"
	"reprise/internal/rootfs"
	"reprise/internal/sandbox"
	"reprise/internal/testenv"
	"reprise/internal/trial"
	"reprise/store"
)

// Dir is t.TempDir for a tree that may hold what a sandbox left, and that other users may enter.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "reprise-test-")
	Must(t, err)
	t.Cleanup(func() { Must(t, disk.RemoveAll(dir)) })
	Must(t, os.Chmod(dir, 0o755))
	return dir
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Store opens a new store.
func Store(t testing.TB) *store.Store {
	t.Helper()
	s, err := store.Open(t.Context(), filepath.Join(Dir(t), "store"))
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Close()) })
	return s
}

// NeedSandbox skips the test unless this host can mount in the given way.
func NeedSandbox(t testing.TB, way rootfs.Way) {
	t.Helper()
	if len(sandbox.CPUs()) < trial.DefaultCPUs {
		testenv.Lacks(t, "needs Linux and %d CPUs", trial.DefaultCPUs)
	}
	err := rootfs.Probe(t.Context(), Store(t), way)
	if err != nil && way == rootfs.Skeleton && rootfs.Probe(t.Context(), Store(t), rootfs.Copy) == nil {
		t.Skipf("this kernel cannot mount a skeleton: %v", err)
	} else if err != nil {
		testenv.Lacks(t, "needs a sandbox, and `reprise doctor` names the remedy: %v", err)
	}
}

// EachWay runs a subtest for each way of mounting.
func EachWay(t *testing.T, test func(*testing.T, rootfs.Way)) {
	for _, way := range []rootfs.Way{rootfs.Skeleton, rootfs.Copy} {
		t.Run(string(way), func(t *testing.T) {
			NeedSandbox(t, way)
			test(t, way)
		})
	}
}

// Example writes the demo's benchmark, and returns its folder.
func Example(t testing.TB) string {
	t.Helper()
	NeedSandbox(t, rootfs.Copy)
	dir := Dir(t)
	Must(t, demo.Write(dir))
	return dir
}

// Captured returns a store with the demo's benchmark, unvalidated, as the suite "calendar".
func Captured(t testing.TB) (*store.Store, store.Entry) {
	t.Helper()
	s := Store(t)
	_, err := capture.Suite(t.Context(), s, filepath.Join(Example(t), "suite.yaml"), capture.Options{Name: "calendar", NoValidate: true})
	Must(t, err)
	e, err := s.Lookup("calendar")
	Must(t, err)
	return s, e
}
