package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"reprise/internal/sandbox"
	"reprise/internal/trial"
	"reprise/manifests"
)

// byteSize is a flag whose zero value means that it was not given.
type byteSize int64

func (b *byteSize) String() string { return strconv.FormatInt(int64(*b), 10) }
func (b *byteSize) Type() string   { return "size" }

// sizeForm has no comma, which is a decimal point to some and a separator to others.
var sizeForm = regexp.MustCompile(`(?i)^[0-9.]+ ?(?:([kmgt])|[kmgt]i|[kmgt]?i?b)?$`)

func (b *byteSize) Set(text string) error {
	const most = 1 << 50
	form := sizeForm.FindStringSubmatch(text)
	if form != nil && form[1] != "" {
		text += "iB" // as Docker and systemd read 4G
	}
	n, err := humanize.ParseBytes(text)
	if form == nil || err != nil || n < 1 || n > most {
		return errors.New("want a size such as 512M or 4GiB")
	}
	*b = byteSize(n)
	return nil
}

func limitFlags(cmd *cobra.Command, s *manifests.Settings) {
	f := cmd.Flags()
	f.Var((*byteSize)(&s.MemoryBytes), "memory", "the `size` of the memory that an instance may use (default "+iec(trial.DefaultMemory)+")")
	f.Var((*positive)(&s.Processes), "processes", "an instance may have `N` processes and threads at once (default "+strconv.Itoa(trial.DefaultProcesses)+")")
	f.Var((*byteSize)(&s.DiskBytes), "disk", "the `size` of the files that an instance may write (default "+iec(trial.DefaultDisk)+")")
	f.Var((*byteSize)(&s.LogBytes), "log-size", "the `size` of the output that an instance may give (default "+iec(trial.DefaultLog)+")")
}

func iec(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func describeLimits(s *manifests.Settings) string {
	return fmt.Sprintf("%s of memory, %d processes, %s of disk, %s of log", iec(s.MemoryBytes), s.Processes, iec(s.DiskBytes), iec(s.LogBytes))
}

// describeUsage is empty for a trial that needed no sandbox.
func describeUsage(o *manifests.Observation) string {
	if o.CPUMilliseconds == 0 {
		return ""
	}
	used := fmt.Sprintf("%.1f s of CPU", float64(o.CPUMilliseconds)/1000)
	if o.PeakMemoryBytes > 0 { // a trial can end before the first sample
		used += ", " + iec(o.PeakMemoryBytes) + " of memory at the peak"
	}
	return used
}

// fewerCPUs is this host's number of CPUs if that is below the default, and otherwise 0.
// It is for commands whose results nobody compares with another host's.
func fewerCPUs() int {
	if n := len(sandbox.CPUs()); n < trial.DefaultCPUs {
		return n
	}
	return 0
}
