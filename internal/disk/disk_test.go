package disk_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"reprise/internal/disk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "f")
	must(t, disk.WriteBytes(path, []byte("old")))
	err := disk.WriteFile(path, func(w io.Writer) error {
		_, _ = io.WriteString(w, "half")
		return io.ErrClosedPipe
	})
	data, _ := os.ReadFile(path)
	files, _ := os.ReadDir(dir)
	if !errors.Is(err, io.ErrClosedPipe) || string(data) != "old" || len(files) != 1 {
		t.Errorf("got %v, %q, %v", err, data, files)
	}
}

func TestLocks(t *testing.T) {
	dir := t.TempDir()
	open := func() *os.File {
		f, err := os.Open(dir)
		must(t, err)
		t.Cleanup(func() { _ = f.Close() })
		return f
	}
	a, b, c := open(), open(), open()
	must(t, errors.Join(disk.TryLock(a, disk.Shared), disk.TryLock(b, disk.Shared)))
	if err := disk.TryLock(c, disk.Exclusive); !errors.Is(err, disk.ErrLocked) {
		t.Errorf("got %v", err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := disk.Lock(cancelled, c, disk.Exclusive); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	inherited, err := syscall.Dup(int(a.Fd()))
	must(t, err)
	defer func() { _ = syscall.Close(inherited) }()
	must(t, errors.Join(disk.Unlock(a), disk.Unlock(b), disk.TryLock(c, disk.Exclusive)))
}

func TestRemoveAllTakesAnyModeAndDepthAndFollowsNoLink(t *testing.T) {
	outside, top := t.TempDir(), filepath.Join(t.TempDir(), "top")
	must(t, errors.Join(os.WriteFile(outside+"/keep", nil, 0o600), os.Chmod(outside, 0o750), os.Mkdir(top, 0o700)))
	dir, err := os.OpenRoot(top)
	must(t, err)
	for range 600 {
		must(t, errors.Join(dir.Mkdir("a-long-name", 0o700), dir.Mkdir("shut", 0o700), dir.Symlink(outside, "shut/link"), dir.Chmod("shut", 0)))
		next, err := dir.OpenRoot("a-long-name")
		must(t, errors.Join(err, dir.Chmod(".", 0o500), dir.Close()))
		dir = next
	}
	must(t, dir.Close())

	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 100, Max: limit.Max}))
	must(t, errors.Join(disk.RemoveAll(top), syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)))

	if _, err := os.Lstat(top); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the tree is still there: %v", err)
	}
	info, err := os.Stat(outside)
	must(t, errors.Join(err, os.Remove(outside+"/keep")))
	if info.Mode().Perm() != 0o750 {
		t.Errorf("a link's target now has mode %v", info.Mode())
	}
}

func TestSpace(t *testing.T) {
	dir := t.TempDir()
	if used := disk.Used(dir + "/absent"); used != 0 {
		t.Errorf("an absent folder takes %d bytes", used)
	}
	if free, err := disk.Free(dir); free <= 0 || err != nil {
		t.Errorf("got %d, %v", free, err)
	}
}
