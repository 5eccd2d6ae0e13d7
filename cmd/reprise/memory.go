package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is the most garbage that may pile up beside a small heap.
	headroom = 24 << 20
	// From softLimit on, the runtime gives free pages back at once. That ends for good once more than
	// smallHeap has been live: a heap that was large has gaps, and the collector would never rest.
	softLimit = 108 << 20
	smallHeap = 84 << 20
	// Once largeHeap has been live, the heap may grow back to that peak, whose memory is spent anyway.
	// Reading a large run needs far more than holding it, and each collection marks all of it.
	largeHeap = 128 << 20
)

// paceCollector lets the heap grow by headroom or by a quarter, whichever is more. Go's default is
// to double it, which collects a small heap far too often and gives a large one twice its memory.
func paceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softLimit)
		pace(0)
	}
}

// pace takes the most that has been live so far.
func pace(peak uint64) {
	const leastHeap = headroom / 2 // a percentage also holds for the next cycle, whose heap may be far larger
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	live := sample[0].Value.Uint64()
	percent := max(25, 100*headroom/max(live, leastHeap))
	if peak = max(peak, live); peak > largeHeap {
		percent = max(percent, min(100, 100*(peak-live)/max(live, 1)))
	}
	if debug.SetGCPercent(int(percent)); live > smallHeap {
		debug.SetMemoryLimit(math.MaxInt64)
	}
	runtime.AddCleanup(new([64]byte), pace, peak) // after the next collection
}
