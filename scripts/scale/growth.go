package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"reprise/internal/disk"
)

const (
	suiteName = "suite"
	// resumed is how many trials of a run are really executed.
	resumed = 8
	// beside is how many small suites take each step before the large one, and how many after it.
	beside = 2
	// slack is how much faster than the work a cost may seem to grow, for noise and the processor's caches.
	slack = 1.5
	// Below shortest, a time says more about the machine than about the command.
	shortest = 100 * time.Millisecond
	// fullSize is SWE-bench's. Up to it, no command may need more than mostMemory.
	fullSize   = 2294
	mostMemory = 150 << 20
)

// growth measures each command at two sizes, and compares them. A shared machine changes its speed from
// minute to minute, so the suites take each step in turn, with the large one amid several small ones.
func (o *options) growth() (missed, err error) {
	sizes := slices.Repeat([]int{o.size}, 2*beside+1)
	sizes[beside] *= o.times
	labs := make([]*lab, len(sizes))
	for i, n := range sizes {
		if labs[i], err = o.newLab(fmt.Sprint(n)); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, labs[i].close()) }()
	}
	for _, step := range steps("rows."+o.format, o.keep == "") {
		for i, l := range labs {
			if step(l, sizes[i]); l.err != nil {
				return nil, nil // close gives the error
			}
		}
	}
	fmt.Printf("| Command | CPU, %d | Wall | Memory | CPU, %d | Wall | Memory | CPU grew | Without the kernel's |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n", o.size, o.size*o.times)
	for _, name := range labs[0].names {
		small, large := meanCost(slices.Concat(labs[:beside], labs[beside+1:]), name), labs[beside].costs[name]
		fmt.Printf("| %s | %v | %v | %.1f | %.1f |\n", name, small, large, float64(large.cpu())/float64(small.cpu()), float64(large.user)/float64(small.user))
		for _, fault := range faults(small, large, o.size, o.times) {
			missed = errors.Join(missed, fmt.Errorf("%s: %s", name, fault))
		}
	}
	return missed, nil
}

// meanCost gives a step's mean times, and its highest peak.
func meanCost(labs []*lab, name string) (mean cost) {
	n := time.Duration(len(labs))
	for _, l := range labs {
		c := l.costs[name]
		mean = cost{mean.user + c.user/n, mean.system + c.system/n, mean.wall + c.wall/n, max(mean.peak, c.peak)}
	}
	return mean
}

// faults leaves wall time alone, which other programs and the disk's cache move too much.
func faults(small, large cost, size, times int) (found []string) {
	if grew := float64(large.cpu()) / float64(max(small.cpu(), shortest)); grew > slack*float64(times) {
		found = append(found, fmt.Sprintf("%d times the work takes %.1f times the CPU", times, grew))
	}
	if large.peak > small.peak*int64(times) {
		found = append(found, fmt.Sprintf("%d times the work takes %.1f times the memory", times, float64(large.peak)/float64(small.peak)))
	}
	if size <= fullSize && small.peak > mostMemory {
		found = append(found, fmt.Sprintf("%d instances take %d MiB, over the %d allowed", size, small.peak>>20, mostMemory>>20))
	}
	return found
}

// A step does one thing in a lab whose suite has n instances.
type step func(l *lab, n int)

// steps take a suite through every command. The last ones, which empty the store, are optional.
func steps(rows string, last bool) []step {
	run := func(name string, status int, args ...string) step {
		return func(l *lab, _ int) { l.run(name, status, args...) }
	}
	do := func(work func(l *lab, n int) error) step {
		return func(l *lab, n int) { l.err = work(l, n) }
	}
	all := []step{
		do(func(l *lab, n int) error {
			return errors.Join(writeRows(l.path(rows), n, newInstance), writeImages(l.path("images"), n))
		}),
		run("`capture`", 0, append(capture(rows, suiteName), "--no-validate")...),
		run("`capture`, resumed", 0, append(capture(rows, suiteName), "--no-validate")...),
		run("`show` a suite", 0, "show", suiteName, "--json"),
		do(func(l *lab, n int) error {
			var predictions strings.Builder
			writePredictions(&predictions, n, "second")
			return errors.Join(
				os.WriteFile(l.path("second.jsonl"), []byte(predictions.String()), 0o644),
				makeUpRun(context.Background(), l.path("store"), n, "first", 0),
				makeUpRun(context.Background(), l.path("store"), n, "second", resumed))
		}),
		run("`replay`, resumed", 0, "replay", suiteName, "-p", "second.jsonl", "--name", "second"),
		run("`show` a run", 0, "show", "first", "--json"),
		run("`list`", 0, "list"),
		run("`verify`", 1, "verify", "first", "second", "--json"),
		run("`verify --html`", 1, "verify", "first", "second", "--html", "verify.html"),
		run("`report --html`", 0, "report", "first", "second", "--html", "report.html"),
		run("`export`", 0, "export", "first", "first.bundle"),
		run("`store check`", 0, "store", "check"),
	}
	if !last {
		return all
	}
	return append(all,
		run("", 0, "remove", "second"),
		run("`store gc`", 0, "store", "gc"),
		do(func(l *lab, _ int) error {
			return errors.Join(disk.RemoveAll(l.path("images")), disk.RemoveAll(l.path("store")))
		}),
		run("`import`", 0, "import", "first.bundle"))
}
