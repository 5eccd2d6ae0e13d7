package tracer

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Times are in nanoseconds. page.asm has the first two as well.
const (
	readCost = int64(time.Microsecond)
	bootAge  = int64(1000 * time.Second)
	second   = int64(time.Second)
)

// wallClocks are the clock ids that tell the date.
var wallClocks = []uint32{unix.CLOCK_REALTIME, unix.CLOCK_REALTIME_COARSE, unix.CLOCK_REALTIME_ALARM, unix.CLOCK_TAI}

// clock is the time that programs see. A nil one is the real time.
type clock struct {
	// epoch turns the real monotonic clock, or elapsed, into the date.
	epoch int64
	// realStart is the real date at the start, by the coarse clock that stamps files.
	realStart int64
	// shift turns a real date into a dated clock's.
	shift int64
	// elapsed is the logical clock, and is nil for a dated one. Programs share it through a System V segment.
	elapsed *atomic.Int64
	segment int
	// timersArmed is shared too. While it is not 0, programs ask the tracer for the time.
	timersArmed *atomic.Int64

	timers map[timerKey]*timer
	files  fileTimes
}

func realNow(id int32) int64 {
	var ts unix.Timespec
	_ = unix.ClockGettime(id, &ts)
	return ts.Nano()
}

// launched is when this process began, so that what it writes before its first command is within the run.
var launched = realNow(unix.CLOCK_REALTIME_COARSE)

func newClock(config Config) (*clock, error) {
	c := &clock{epoch: config.Start * second, realStart: launched, timers: map[timerKey]*timer{}}
	c.files.literal, c.files.seen = map[int64]bool{}, map[[2]uint64]stamp{}
	if config.Clock == Dated {
		c.epoch, c.shift = c.epoch-realNow(unix.CLOCK_MONOTONIC), c.epoch-realNow(unix.CLOCK_REALTIME)
		return c, nil
	}
	var err error
	var shared []byte
	if c.segment, err = unix.SysvShmGet(unix.IPC_PRIVATE, pageSize, 0o600); err == nil {
		shared, err = unix.SysvShmAttach(c.segment, 0, 0)
	}
	if err != nil {
		return nil, fmt.Errorf("share the logical clock, which needs System V memory: %w", err)
	}
	c.elapsed, c.timersArmed = (*atomic.Int64)(unsafe.Pointer(&shared[0])), (*atomic.Int64)(unsafe.Pointer(&shared[8]))
	return c, nil
}

func (c *clock) logical() bool { return c != nil && c.elapsed != nil }

func isWall(id int32) bool { return slices.Contains(wallClocks, uint32(id)) }

// now returns what a clock shows. It does not count as a read.
func (c *clock) now(id int32) int64 {
	switch {
	case c.logical() && isWall(id):
		return c.epoch + c.elapsed.Load()
	case c.logical():
		return bootAge + c.elapsed.Load()
	case c != nil && isWall(id):
		return c.epoch + realNow(unix.CLOCK_MONOTONIC)
	}
	return realNow(id)
}

func (c *clock) read(id int32) int64 {
	if c.logical() {
		c.elapsed.Add(readCost)
	}
	return c.now(id)
}

// advance moves the logical clock on to a time since the start, unless it is past that.
func (c *clock) advance(to int64) {
	for from := c.elapsed.Load(); from < to && !c.elapsed.CompareAndSwap(from, to); {
		from = c.elapsed.Load()
	}
}

// clockRules serve the programs that do not use the vDSO.
func (t *Tracer) clockRules() []rule {
	var ids []condition
	if !t.clock.logical() {
		ids = append(ids, oneOf(0, ^uint32(0), wallClocks...))
	}
	return []rule{
		stop(unix.SYS_CLOCK_GETTIME, func(k *task, regs *unix.PtraceRegs) {
			if id := uint32(regs.Rdi); id <= unix.CLOCK_TAI {
				ts := unix.NsecToTimespec(t.clock.read(int32(id)))
				k.give(regs, regs.Rsi, bytesOf(&ts), 0)
			}
		}, ids...),
		stop(unix.SYS_GETTIMEOFDAY, func(k *task, regs *unix.PtraceRegs) {
			now := t.clock.read(unix.CLOCK_REALTIME)
			_ = k.write(regs.Rsi, make([]byte, 8)) // no time zone, if one was asked for
			k.give(regs, regs.Rdi, bytesOf(&unix.Timeval{Sec: now / second, Usec: now % second / 1000}), 0)
		}, notNull(0)),
		stop(unix.SYS_TIME, func(k *task, regs *unix.PtraceRegs) {
			if now := t.clock.read(unix.CLOCK_REALTIME) / second; regs.Rdi == 0 {
				k.answer(regs, now)
			} else {
				k.give(regs, regs.Rdi, bytesOf(&now), now)
			}
		}),
	}
}
