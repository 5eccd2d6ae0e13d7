package quota

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Way returns how limits are enforced here: ByCgroup or ByWatcher.
func Way() string {
	if dir, _ := delegated(); dir != "" {
		return ByCgroup
	}
	return ByWatcher
}

// delegated returns the cgroup under which sandboxes get theirs, if there is
// one. Only a cgroup that was asked for by name gives an error.
var delegated = sync.OnceValues(func() (string, error) {
	switch named := os.Getenv(CgroupVariable); named {
	case "none":
	case "":
		if own := ownCgroup(""); own != "" && handedOver(own) && adopt(own) == nil {
			return own, nil
		}
	default:
		if err := adopt(named); err != nil {
			return "", fmt.Errorf("use the cgroup %s that %s names: %w", named, CgroupVariable, err)
		}
		return filepath.Abs(named)
	}
	return "", nil
})

// handedOver reports whether a cgroup is this user's to divide. Root may write
// to any cgroup, so for root only the mark that systemd sets is evidence.
func handedOver(dir string) bool {
	for _, mark := range []string{"user.delegate", "trusted.delegate"} {
		value := make([]byte, 1)
		if _, err := unix.Getxattr(dir, mark, value); err == nil && value[0] == '1' {
			return true
		}
	}
	var st unix.Stat_t
	return unix.Stat(dir, &st) == nil && st.Uid != 0 && int(st.Uid) == os.Geteuid()
}

// adopt passes a cgroup's controllers on to its children. The kernel allows that
// only where no process lives, so this one moves down if it is there alone.
func adopt(dir string) error {
	words := func(file string) []string {
		return strings.Fields(string(readAt(unix.AT_FDCWD, filepath.Join(dir, file))))
	}
	var fs unix.Statfs_t
	if err := unix.Statfs(dir, &fs); err != nil {
		return err
	}
	self, controllers, members := strconv.Itoa(os.Getpid()), words("cgroup.controllers"), words("cgroup.procs")
	switch {
	case fs.Type != unix.CGROUP2_SUPER_MAGIC:
		return errors.New("it is not a cgroup of version 2")
	case !slices.Contains(controllers, "memory") || !slices.Contains(controllers, "pids"):
		return errors.New("it lacks the memory or the pids controller")
	case slices.ContainsFunc(members, func(pid string) bool { return pid != self }):
		return errors.New("other processes live in it")
	case len(members) > 0:
		leaf := filepath.Join(dir, "reprise")
		if err := os.MkdirAll(leaf, 0o755); err != nil {
			return err
		}
		if err := set(leaf, "cgroup.procs", self); err != nil {
			return err
		}
	}
	sweep(dir)
	return set(dir, "cgroup.subtree_control", "+memory +pids")
}
