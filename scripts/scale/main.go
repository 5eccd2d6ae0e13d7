// Command scale measures reprise on generated suites: how its time and memory grow with the number of instances
// and with the size of a log, and what the order of work gains. It exits with status 1 if a target is missed.
package main

import (
	"errors"
	"flag"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"reprise/internal/disk"
)

type options struct {
	reprise, format, keep string
	size, times           int
	sleep                 time.Duration
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.reprise, "reprise", "bin/reprise", "the binary to measure")
	flag.IntVar(&o.size, "size", fullSize, "the instances in the smaller suite")
	flag.IntVar(&o.times, "times", 10, "how many times as many the larger one has")
	flag.StringVar(&o.format, "format", "parquet", "the rows' format: parquet or jsonl")
	flag.StringVar(&o.keep, "keep", "", "leave the inputs and stores in this folder, and skip gc and import")
	flag.DurationVar(&o.sleep, "sleep", time.Second, "the median time of a test, for the order of work; a busy machine needs more")
	only := flag.String("only", "growth,logs,order", "the parts to measure")
	flag.Parse()
	if o.size < 100 || o.times < 2 || o.format != "parquet" && o.format != "jsonl" {
		log.Fatal("want a -size of 100 or more, a -times of 2 or more, and the -format parquet or jsonl")
	}
	parts := map[string]func() (missed, err error){"growth": o.growth, "logs": o.logs, "order": o.order}
	var missed error
	for name := range strings.SplitSeq(*only, ",") {
		if parts[name] == nil {
			log.Fatalf("there is no part %q", name)
		}
		more, err := parts[name]()
		if missed = errors.Join(missed, more); err != nil {
			log.Fatal(errors.Join(missed, err))
		}
	}
	if missed != nil {
		log.Fatal(missed)
	}
}

// newLab makes a lab in a new folder, which close removes unless it is to be kept.
func (o *options) newLab(name string) (l *lab, err error) {
	l = &lab{name: name, keep: o.keep != "", costs: map[string]cost{}}
	if l.reprise, err = filepath.Abs(o.reprise); err != nil {
		return nil, err
	}
	l.dir, err = os.MkdirTemp(o.keep, "reprise-scale-"+name+"-")
	return l, err
}

// close returns the lab's error, too.
func (l *lab) close() error {
	if l.keep {
		return l.err
	}
	return errors.Join(l.err, disk.RemoveAll(l.dir))
}

// inLab gives work a lab of its own.
func (o *options) inLab(name string, work func(*lab)) (*lab, error) {
	l, err := o.newLab(name)
	if err != nil {
		return nil, err
	}
	work(l)
	return l, l.close()
}
