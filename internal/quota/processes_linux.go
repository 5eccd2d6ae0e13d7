package quota

import (
	"bytes"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// stat is /proc/PID/stat, from the field after the program's name.
type stat [][]byte

// Its fields, as proc_pid_stat(5) numbers them.
const (
	statState       = 3
	statParent      = 4
	statFlags       = 9
	statUser        = 14 // followed by system time, and by both for the children that were waited for
	statThreads     = 20
	statFirstListed = statState
)

func (v *View) stat(pid string) stat {
	text := readAt(v.proc, pid+"/stat")
	return bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
}

func (s stat) text(field int) string {
	if field-statFirstListed >= len(s) { // the process is gone
		return ""
	}
	return string(s[field-statFirstListed])
}

func (s stat) number(field int) int64 { return leadingNumber([]byte(s.text(field))) }

// programs lists the sandbox's processes but the first, which is a copy of the supervisor.
func (v *View) programs() []string {
	return slices.DeleteFunc(list(v.proc, "."), func(name string) bool { return name == "1" || name[0] < '0' || name[0] > '9' })
}

func (v *View) threads() (n int64) {
	for _, pid := range v.programs() {
		n += max(1, v.stat(pid).number(statThreads)) // those of a fork bomb may be gone as soon as they are listed
	}
	return n
}

// living returns the folder that shows a process's memory and files. Its own
// is empty once its first thread has ended.
func (v *View) living(pid string, s stat) string {
	if s.text(statState) == "Z" {
		if threads := list(v.proc, pid+"/task"); len(threads) > 1 {
			return threads[len(threads)-1]
		}
	}
	return pid
}

// unreapedCPU is the time of the processes that the supervisor will not wait for.
func (v *View) unreapedCPU() time.Duration {
	const clockTick = time.Second / 100 // USER_HZ
	var ticks int64
	for _, pid := range v.programs() {
		if s := v.stat(pid); s.number(statParent) != 0 {
			ticks += s.number(statUser) + s.number(statUser+1) + s.number(statUser+2) + s.number(statUser+3)
		}
	}
	return time.Duration(ticks) * clockTick
}

// deleted returns the size of the files that are open and have no name, on the devices that count.
func (v *View) deleted(counts func(device uint64) bool) (size int64) {
	seen := map[[2]uint64]bool{}
	for _, pid := range v.programs() {
		dir := v.living(pid, v.stat(pid)) + "/fd/"
		for _, fd := range list(v.proc, dir) {
			var st unix.Stat_t
			if unix.Fstatat(v.proc, dir+fd, &st, 0) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG || st.Nlink > 0 {
				continue
			}
			if id := [2]uint64{st.Dev, st.Ino}; counts(st.Dev) && !seen[id] {
				seen[id] = true
				size += st.Blocks * statBlock
			}
		}
	}
	return size
}
