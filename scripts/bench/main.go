// Command bench measures reprise beside its peers on one real image, in
// interleaved rounds. It exits with status 1 if a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"time"

	"reprise/internal/disk"
)

// bench is what the measurements share.
type bench struct {
	reprise, layout, tag, repository, dataset, instances string
	// dir holds the last round's store and unpacked tree, which the sandboxes then use.
	dir string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.reprise, "reprise", "", "the binary to measure")
	flag.StringVar(&b.layout, "layout", "", "an OCI layout with gzip layers")
	flag.StringVar(&b.tag, "tag", "", "the image in it")
	flag.StringVar(&b.repository, "repository", "/testbed", "the checkout in the image")
	flag.StringVar(&b.dataset, "dataset", "", "a file of SWE-bench rows")
	flag.StringVar(&b.instances, "instances", "", "the ids in it whose images the layout has, with commas")
	onlyLevels := flag.Bool("only-levels", false, "measure just the determinism levels")
	flag.Parse()
	var err error
	if b.dir, err = os.MkdirTemp("", "reprise-bench-"); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: medians, with the range in brackets\n", b.tag)
	parts := []func(context.Context) (missed, err error){func(context.Context) (error, error) { return b.capture() }, b.sandbox, b.verify, b.levels}
	if *onlyLevels {
		parts = parts[len(parts)-1:]
	}
	var missed error
	for _, measure := range parts {
		if err == nil {
			var more error
			more, err = measure(context.Background())
			missed = errors.Join(missed, more)
		}
	}
	if err := errors.Join(err, missed, disk.RemoveAll(b.dir)); err != nil {
		log.Fatal(err)
	}
}

// samples are the measurements of one thing.
type samples []time.Duration

func (s samples) median() time.Duration { return slices.Sorted(slices.Values(s))[len(s)/2] }

func (s samples) String() string {
	return fmt.Sprintf("%6d ms [%d-%d]", s.median().Milliseconds(), slices.Min(s).Milliseconds(), slices.Max(s).Milliseconds())
}

// run returns the CPU and wall time of a program, with that of its children.
func run(program string, args ...string) (cpu, wall time.Duration, err error) {
	cmd, start := exec.Command(program, args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, 0, fmt.Errorf("%s: %w: %s", cmd, err, out)
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start), nil
}
