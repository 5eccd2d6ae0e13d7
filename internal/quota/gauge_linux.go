package quota

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

const (
	tick = 50 * time.Millisecond
	// After a sample, a gauge rests for a multiple of the CPU time that it took:
	// half a per cent of a core as a rule, and four while the amount may be rising.
	calmRest   = 200
	urgentRest = 25
)

// gauge decides when to measure a resource. Measuring a sandbox is dear, and
// reading the whole host's total is cheap. So the total is read on every tick,
// and a rise in it brings the next measurement forward. It never decides a verdict.
type gauge struct {
	resource Resource
	measure  func() int64
	host     func() int64
	// rest is the least time between two samples while the host is calm.
	rest time.Duration

	limit, last, peak int64
	// trough is the host's least total since the last sample, and rise the most that it has been above that.
	trough, rise int64
	taken        time.Time
	cost         time.Duration
}

func (m *gauge) start(limit int64) { m.limit, m.trough, m.taken = limit, m.host(), time.Now() }

func (m *gauge) due() bool {
	rose, rested := m.rose(), time.Since(m.taken)
	return rose && rested > urgentRest*m.cost || rested > max(m.rest, calmRest*m.cost)
}

// rose reports whether the sandbox may be over its limit, or well over its peak.
func (m *gauge) rose() bool {
	total := m.host()
	m.trough = min(m.trough, total)
	m.rise = max(m.rise, total-m.trough)
	return m.last+m.rise > min(m.limit, m.peak+m.peak/4+m.limit/64)
}

func (m *gauge) sample() (over bool) {
	// The cost is CPU time. By the clock, a sandbox that loads the host would be watched the least.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := threadTime()
	m.trough, m.rise = m.host(), 0
	m.last = m.measure()
	if m.last > m.limit {
		// A measurement is not one instant: what moves while it is taken can be counted twice.
		m.last = min(m.last, m.measure())
	}
	m.peak, m.taken, m.cost = max(m.peak, m.last), time.Now(), threadTime()-before
	return m.last > m.limit
}

func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // Linux always has this clock
	return time.Duration(t.Nano())
}
