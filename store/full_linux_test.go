package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"reprise/internal/testenv"
	"reprise/store"
)

// exitNoMount is how the child says that the host lets it mount nothing.
const exitNoMount = 77

func TestAFullDiskLeavesAValidStore(t *testing.T) {
	if dir := os.Getenv("FULL_DISK"); dir != "" {
		if syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=256k") != nil {
			os.Exit(exitNoMount)
		}
		fillAtEveryPoint(t, dir)
		return
	}
	cmd := child(t, t.Name(), "FULL_DISK="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == exitNoMount {
		testenv.Lacks(t, "needs user and mount namespaces: %v", err)
	} else if err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

// fillAtEveryPoint leaves one more block free each time, so that each write is
// the one that fails once.
func fillAtEveryPoint(t *testing.T, mount string) {
	dir, ballast := filepath.Join(mount, "store"), filepath.Join(mount, "ballast")
	attempt := func() error {
		s, err := store.Open(t.Context(), dir)
		if err != nil {
			return err
		}
		return errors.Join(work(s, "suite", 4, 100, func(string) {}), s.Close())
	}
	for free := int64(0); ; free++ {
		var st syscall.Statfs_t
		must(t, errors.Join(os.RemoveAll(dir), syscall.Statfs(mount, &st)))
		must(t, os.WriteFile(ballast, make([]byte, (int64(st.Bavail)-free)*int64(os.Getpagesize())), 0o600))
		err := attempt()
		if err == nil {
			if free < 8 {
				t.Errorf("the work fitted in %d blocks", free)
			}
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("%d blocks free: %v", free, err)
		}
		if free > 0 { // the store was made, and must be usable while the disk is full
			s := open(t, dir)
			wantValid(t, s)
			collect(t, s)
			must(t, s.Close())
		}
		must(t, os.Remove(ballast))
		must(t, attempt())
		s := open(t, dir)
		wantValid(t, s)
		must(t, s.Close())
	}
}
