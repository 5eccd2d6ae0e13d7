package quota

import (
	"bytes"
	"slices"

	"golang.org/x/sys/unix"
)

// memory is what the sandbox holds that the kernel cannot drop, swapped out or
// not. A page that several processes share is divided among them.
func (v *View) memory() int64 {
	var private, mapped int64
	for _, pid := range v.programs() {
		s := v.stat(pid)
		dir := v.living(pid, s)
		status := readAt(v.proc, dir+"/status")
		if v.borrowsMemory(s, status) {
			continue
		}
		shares := readAt(v.proc, dir+"/smaps_rollup")
		private += (sum(shares, "Pss_Anon:", "SwapPss:") + sum(status, "VmPTE:")) << 10
		mapped += sum(shares, "Pss_Shmem:") << 10
	}
	// Shared memory shows in the processes that map it, and as the files that hold
	// it. The larger of the two counts no page twice.
	return private + max(mapped, v.sharedFiles())
}

// borrowsMemory reports whether a process is between vfork and exec, when it
// shows all of its parent's memory as its own. After a plain fork, the resident
// pages of files differ, since those are not copied.
func (v *View) borrowsMemory(s stat, status []byte) bool {
	const forkedWithoutExec = 0x40 // PF_FORKNOEXEC
	if s.number(statFlags)&forkedWithoutExec == 0 {
		return false
	}
	parent := readAt(v.proc, s.text(statParent)+"/status")
	return sum(status, "VmSize:") == sum(parent, "VmSize:") && sum(status, "RssFile:") == sum(parent, "RssFile:")
}

// sharedFiles is the size of all memfds, System V segments and files in /dev and /dev/shm.
func (v *View) sharedFiles() int64 {
	const inodeSize = 1 << 10 // as tmpfs itself reckons
	size := v.deleted(func(device uint64) bool { return device == v.memfdDevice })
	for _, fd := range v.tmpfs {
		size += used(fd, inodeSize)
	}
	var columns [][]byte
	for line := range bytes.Lines(readAll(v.segments)) {
		fields := bytes.Fields(line)
		if columns == nil {
			columns = fields
		}
		for i, name := range columns[:min(len(columns), len(fields))] {
			if slices.Contains([]string{"rss", "swap"}, string(name)) {
				size += leadingNumber(fields[i])
			}
		}
	}
	return size
}

// used is the space taken on a descriptor's file system.
func used(fd int, inodeSize int64) int64 {
	var st unix.Statfs_t
	if unix.Fstatfs(fd, &st) != nil {
		return 0
	}
	return int64(st.Blocks-st.Bfree)*st.Bsize + int64(st.Files-st.Ffree)*inodeSize
}
