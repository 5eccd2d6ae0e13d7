package tracer

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// The kernel stamps files by the real clock. A stamp from within the run is translated
// when a program asks for it. A file that has not changed in the run shows its time of
// modification as all of its times, since the others tell when the tree was built.

// stamp is a real date, and the logical one that it stands for.
type stamp struct{ real, logical int64 }

type fileTimes struct {
	// literal has the times that programs set themselves, and that look like stamps.
	literal map[int64]bool
	// known are in order. seen has the last time of modification of each file, by device and inode.
	known []stamp
	seen  map[[2]uint64]stamp
}

// mostStamps bounds each of those. Past it, the older half is forgotten, or all.
const mostStamps = 1 << 20

func (t *Tracer) fileTimeRules() []rule {
	stat := func(number uint64, buffer int) rule {
		return stop(number, func(k *task, regs *unix.PtraceRegs) {
			k.shortcut(regs)
			k.after = func(regs *unix.PtraceRegs) { amend(k, regs, buffer, t.clock.amendStat) }
		}, isNot(5, statPass))
	}
	set := func(number uint64, times int, u unit) rule {
		return stop(number, func(k *task, regs *unix.PtraceRegs) {
			for _, offset := range []uint64{0, 16} {
				if at, ok := k.readTime(*arg(regs, times)+offset, u); ok && at >= t.clock.realStart && len(t.clock.files.literal) < mostStamps {
					t.clock.files.literal[at] = true
				}
			}
		}, notNull(times))
	}
	return []rule{
		stat(unix.SYS_STAT, 1), stat(unix.SYS_FSTAT, 1), stat(unix.SYS_LSTAT, 1), stat(unix.SYS_NEWFSTATAT, 2),
		stop(unix.SYS_STATX, func(k *task, _ *unix.PtraceRegs) {
			k.after = func(regs *unix.PtraceRegs) { amend(k, regs, 4, t.clock.amendStatx) }
		}),
		set(unix.SYS_UTIMENSAT, 2, timespec), set(unix.SYS_UTIMES, 1, timeval), set(unix.SYS_FUTIMESAT, 2, timeval),
	}
}

// amend changes the structure that a successful call has filled in.
func amend[T any](k *task, regs *unix.PtraceRegs, buffer int, change func(*T)) {
	var v T
	if at := *arg(regs, buffer); regs.Rax == 0 && k.read(at, bytesOf(&v)) == nil {
		change(&v)
		_ = k.write(at, bytesOf(&v))
	}
}

func (c *clock) amendStat(st *unix.Stat_t) {
	if st.Ctim.Nano() < c.realStart {
		st.Atim, st.Ctim = st.Mtim, st.Mtim
		return
	}
	modified := c.modified([2]uint64{st.Dev, st.Ino}, st.Mtim)
	for _, ts := range []*unix.Timespec{&st.Atim, &st.Ctim} {
		if *ts == st.Mtim {
			*ts = modified
		} else {
			*ts, _ = c.translate(*ts)
		}
	}
	st.Mtim = modified
}

func (c *clock) amendStatx(x *unix.Statx_t) {
	from := func(ts unix.StatxTimestamp) unix.Timespec { return unix.Timespec{Sec: ts.Sec, Nsec: int64(ts.Nsec)} }
	to := func(ts unix.Timespec) unix.StatxTimestamp {
		return unix.StatxTimestamp{Sec: ts.Sec, Nsec: uint32(ts.Nsec)}
	}
	st := unix.Stat_t{Dev: unix.Mkdev(x.Dev_major, x.Dev_minor), Ino: x.Ino, Atim: from(x.Atime), Mtim: from(x.Mtime), Ctim: from(x.Ctime)}
	if x.Mask&unix.STATX_CTIME == 0 { // it was not asked for, so go by the others
		st.Ctim = unix.NsecToTimespec(c.realStart)
	}
	c.amendStat(&st)
	born, inRun := c.translate(from(x.Btime))
	if !inRun {
		born = st.Mtim
	}
	x.Atime, x.Mtime, x.Ctime, x.Btime = to(st.Atim), to(st.Mtim), to(st.Ctim), to(born)
}

// translate reports whether a time is a stamp from within the run.
func (c *clock) translate(ts unix.Timespec) (unix.Timespec, bool) {
	at := ts.Nano()
	switch {
	case uint64(ts.Sec) >= longest || at < c.realStart || at > realNow(unix.CLOCK_REALTIME) || c.files.literal[at]:
		return ts, false
	case c.logical():
		return unix.NsecToTimespec(c.files.logicalTime(at, c.now(unix.CLOCK_REALTIME))), true
	}
	return unix.NsecToTimespec(at + c.shift), true
}

// modified is translate for a file's time of modification, which must move with each
// change even while a logical clock stands still. Python's imports depend on that.
func (c *clock) modified(file [2]uint64, ts unix.Timespec) unix.Timespec {
	translated, inRun := c.translate(ts)
	if !inRun || !c.logical() {
		return translated
	}
	last := c.files.seen[file]
	if last.real != ts.Nano() {
		if len(c.files.seen) >= mostStamps {
			clear(c.files.seen)
		}
		last = stamp{ts.Nano(), max(translated.Nano(), last.logical+readCost)}
		c.files.seen[file] = last
	}
	return unix.NsecToTimespec(last.logical)
}

// logicalTime dates a stamp from when it is first asked for, but no later than any later one.
func (f *fileTimes) logicalTime(at, now int64) int64 {
	i, found := slices.BinarySearchFunc(f.known, at, func(s stamp, at int64) int { return cmp.Compare(s.real, at) })
	if i < len(f.known) {
		now = min(now, f.known[i].logical)
	}
	if !found {
		f.known = slices.Insert(f.known, i, stamp{at, now})
	}
	if len(f.known) > mostStamps {
		f.known = slices.Delete(f.known, 0, mostStamps/2)
	}
	return now
}

// noteWait keeps what was written before a wait from being dated after it. Stamps lag
// by up to a tick of the kernel, so they cannot be told apart across a shorter wait.
func (f *fileTimes) noteWait(began stamp, end int64) {
	const tick = int64(9 * time.Millisecond) // at most 10 ms, and a sleep of that much must count
	if end-began.logical >= tick {
		f.logicalTime(began.real, began.logical)
	}
}
