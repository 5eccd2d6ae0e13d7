package quota

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	cgroupPrefix = "reprise-sandbox-"
	leafName     = "programs"
)

// cgroup holds one sandbox. The limits are one level above its processes: a
// program can mount the cgroup that it is in, and would own those files.
type cgroup struct {
	dir  string
	leaf *os.File
}

func newCgroup(parent string, limits Amounts) (*cgroup, error) {
	dir, err := os.MkdirTemp(parent, fmt.Sprintf("%s%d-", cgroupPrefix, os.Getpid()))
	if err != nil {
		return nil, fmt.Errorf("make a cgroup: %w", err)
	}
	c := &cgroup{dir: dir}
	noSwap := set(dir, "memory.swap.max", 0)
	if errors.Is(noSwap, fs.ErrNotExist) { // a kernel without swap
		noSwap = nil
	}
	err = errors.Join(noSwap,
		set(dir, "memory.max", limits[Memory]),
		set(dir, "memory.oom.group", 1),
		set(dir, "pids.max", Backstop(limits[Processes])),
		set(dir, "cgroup.max.descendants", 1),
		os.Mkdir(filepath.Join(dir, leafName), 0o755))
	if err == nil {
		c.leaf, err = os.Open(filepath.Join(dir, leafName))
	}
	if err != nil {
		c.remove()
		return nil, fmt.Errorf("make a cgroup: %w", err)
	}
	return c, nil
}

func set(dir, file string, value any) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(f, value)
	return errors.Join(err, f.Close())
}

func (c *cgroup) read(file string) []byte { return readAt(unix.AT_FDCWD, filepath.Join(c.dir, file)) }

func (c *cgroup) count(file, key string) int64 { return sum(c.read(file), key+" ") }

// memory leaves out the page cache, which memory.peak would count: any suite that reads much would seem near its limit.
func (c *cgroup) memory() int64 { return sum(c.read("memory.stat"), "anon ", "shmem ", "pagetables ") }

// reached reports whether the cgroup has had so many processes. A refused fork
// does not prove that, since a limit further up may have been the cause.
func (c *cgroup) reached(processes int64) bool {
	return leadingNumber(c.read("pids.peak")) >= processes
}

// remove waits for the processes to go, which outlive a supervisor that the kernel killed with them.
func (c *cgroup) remove() {
	_ = c.leaf.Close()
	const patience, pause = 30 * time.Second, 10 * time.Millisecond
	for deadline := time.Now().Add(patience); errors.Is(removeCgroup(c.dir), unix.EBUSY) && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
}

func removeCgroup(dir string) error {
	return errors.Join(unix.Rmdir(filepath.Join(dir, leafName)), unix.Rmdir(dir))
}

// sweep removes the cgroups that a reprise left behind when it was killed.
func sweep(parent string) {
	for _, name := range list(unix.AT_FDCWD, parent) {
		var pid int
		if _, err := fmt.Sscanf(name, cgroupPrefix+"%d-", &pid); err == nil && errors.Is(unix.Kill(pid, 0), unix.ESRCH) {
			_ = removeCgroup(filepath.Join(parent, name))
		}
	}
}
