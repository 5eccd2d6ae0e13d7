package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// cost is what a command used, with its children. peak is the resident memory of the largest.
type cost struct {
	user, system, wall time.Duration
	peak               int64
}

func (c cost) cpu() time.Duration { return c.user + c.system }

func (c cost) String() string {
	return fmt.Sprintf("%.2f s | %.2f s | %d MiB", c.cpu().Seconds(), c.wall.Seconds(), c.peak>>20)
}

// lab runs reprise in a folder, which holds its store. After an error it does nothing more.
type lab struct {
	name, reprise, dir string
	// keep leaves the folder behind.
	keep bool
	err  error
	// names has the measured steps, in order.
	names []string
	costs map[string]cost
}

// do runs a step that is not measured.
func (l *lab) do(step func() error) {
	if l.err == nil {
		l.err = step()
	}
}

// run runs reprise, which must end with the given status. A step with no name is not listed.
func (l *lab) run(name string, status int, args ...string) (c cost) {
	l.do(func() error {
		if err := uncache(l.dir); err != nil {
			return err
		}
		// A child's peak starts at its parent's, so that is brought down first.
		debug.FreeOSMemory()
		if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
			return err
		}
		var stderr bytes.Buffer
		cmd, start := exec.Command(l.reprise, append(args, "--store", "store")...), time.Now()
		cmd.Dir, cmd.Stderr = l.dir, &stderr
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
			return fmt.Errorf("%s: want status %d, got %s: %s", cmd, status, fmt.Sprint(err), stderr.Bytes()[max(0, stderr.Len()-2000):])
		}
		used := cmd.ProcessState
		c = cost{used.UserTime(), used.SystemTime(), time.Since(start), used.SysUsage().(*syscall.Rusage).Maxrss << 10}
		if name != "" {
			log.Printf("  %s, %s: %v", l.name, name, c)
			l.names, l.costs[name] = append(l.names, name), c
		}
		return nil
	})
	return c
}

// uncache drops a folder's files from the page cache. Reading them back costs CPU time, and a
// host that reclaims idle pages would otherwise charge that to the larger, slower suite alone.
func uncache(dir string) error {
	unix.Sync() // only clean pages are dropped
	return filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrPermission) || err == nil && !e.Type().IsRegular() {
			return nil
		} else if err != nil {
			return err
		}
		f, err := os.Open(path)
		if err != nil {
			return nil // a tree may hold files that even their owner cannot read
		}
		return errors.Join(unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close())
	})
}

func (l *lab) path(name string) string { return l.dir + "/" + name }

// capture returns the arguments that capture a file of rows. Their images have no git, so reprise applies the patches.
func capture(rows, name string) []string {
	return []string{"capture", rows, "--name", name, "--image", "oci:images:{instance_id}", "--grader", "strict-1"}
}
