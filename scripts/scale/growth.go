package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"reprise/internal/disk"
)

const (
	suiteName = "suite"
	// resumed is how many trials of a run are really executed.
	resumed = 8
	// slack is how much faster than the work a cost may seem to grow, for noise and the processor's caches.
	slack = 1.5
	// Below shortest, a time says more about the machine than about the command.
	shortest = 100 * time.Millisecond
	// fullSize is SWE-bench's. Up to it, no command may need more than mostMemory.
	fullSize   = 2294
	mostMemory = 150 << 20
)

// growth measures each command at two sizes, and compares them.
func (o *options) growth() (missed, err error) {
	var labs [2]*lab
	for i, n := range []int{o.size, o.size * o.times} {
		log.Printf("%d instances", n)
		if labs[i], err = o.inLab(fmt.Sprint(n), func(l *lab) { l.suite(n, "rows."+o.format) }); err != nil {
			return nil, err
		}
	}
	fmt.Printf("| Command | CPU, %d | Wall | Memory | CPU, %d | Wall | Memory | CPU grew | Without the kernel's |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n", o.size, o.size*o.times)
	for _, name := range labs[0].names {
		small, large := labs[0].costs[name], labs[1].costs[name]
		fmt.Printf("| %s | %v | %v | %.1f | %.1f |\n", name, small, large, float64(large.cpu())/float64(small.cpu()), float64(large.user)/float64(small.user))
		for _, fault := range faults(small, large, o.size, o.times) {
			missed = errors.Join(missed, fmt.Errorf("%s: %s", name, fault))
		}
	}
	return missed, nil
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

// suite takes n instances through every command. It removes what it is done with, to spare the disk.
func (l *lab) suite(n int, rows string) {
	remove := func(name string) { l.do(func() error { return disk.RemoveAll(l.path(name)) }) }
	l.do(func() error {
		return errors.Join(writeRows(l.path(rows), n, newInstance), writeImages(l.path("images"), n))
	})
	l.run("`capture`", 0, append(capture(rows, suiteName), "--no-validate")...)
	l.run("`capture`, resumed", 0, append(capture(rows, suiteName), "--no-validate")...)
	l.run("`show` a suite", 0, "show", suiteName, "--json")

	l.do(func() error {
		var predictions strings.Builder
		writePredictions(&predictions, n, "second")
		return errors.Join(
			os.WriteFile(l.path("second.jsonl"), []byte(predictions.String()), 0o644),
			makeUpRun(context.Background(), l.path("store"), n, "first", 0),
			makeUpRun(context.Background(), l.path("store"), n, "second", resumed))
	})
	l.run("`replay`, resumed", 0, "replay", suiteName, "-p", "second.jsonl", "--name", "second")
	l.run("`show` a run", 0, "show", "first", "--json")
	l.run("`list`", 0, "list")
	l.run("`verify`", 1, "verify", "first", "second", "--json")
	l.run("`verify --html`", 1, "verify", "first", "second", "--html", "verify.html")
	l.run("`report --html`", 0, "report", "first", "second", "--html", "report.html")
	l.run("`export`", 0, "export", "first", "first.bundle")
	l.run("`store check`", 0, "store", "check")
	if l.keep {
		return
	}
	l.run("", 0, "remove", "second")
	l.run("`store gc`", 0, "store", "gc")
	remove("images")
	remove("store")
	l.run("`import`", 0, "import", "first.bundle")
}
