package sandbox

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// nobody is the id that root lends to its sandboxes.
const nobody = 65534

// Owner returns the host ids that root in a sandbox has: the user's own, or
// nobody's when the user is root. The owner of the kernel's files may change
// them with no capability at all, so that id is never handed to a sandbox.
func Owner() (uid, gid int, err error) {
	uid, gid = os.Geteuid(), os.Getegid()
	if uid == 0 && mapped("/proc/self/uid_map", nobody) && mapped("/proc/self/gid_map", nobody) {
		return nobody, nobody, nil
	}
	var kernelFile unix.Stat_t
	if err := unix.Stat("/proc/version", &kernelFile); err != nil {
		return 0, 0, &StartError{Step: StepProc, Reason: "the host has no /proc: " + err.Error()}
	}
	// An owner that this namespace does not map also shows as nobody.
	if int(kernelFile.Uid) == uid && uid != nobody {
		return 0, 0, &StartError{Step: StepOwner, Reason: "this is the host's root, in a user namespace that has no other id to give a patch"}
	}
	return uid, gid, nil
}

func mapped(file string, id int64) bool {
	data, _ := os.ReadFile(file)
	for line := range strings.Lines(string(data)) {
		var first, outside, count int64
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil && first <= id && id < first+count {
			return true
		}
	}
	return false
}
