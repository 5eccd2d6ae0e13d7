package trial

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"reprise/internal/quota"
	"reprise/manifests"
)

// The limits that nobody chose. They are the same on every host, since they enter each result's digest.
const (
	DefaultMemory    = 8 << 30
	DefaultProcesses = 4096
	DefaultDisk      = 8 << 30
	DefaultLog       = 256 << 20
)

const (
	// leastMemory and leastDisk leave room for the sandbox itself.
	leastMemory = 32 << 20
	leastDisk   = 1 << 20
	// mostProcesses is the most that Linux can number.
	mostProcesses = 1 << 22
	// nearShare of a limit is close to it.
	nearShare = 0.8
)

// The flags of a trial that a limit ended, besides flagLogLimit.
const (
	flagMemoryLimit  = "memory_limit"
	flagProcessLimit = "process_limit"
	flagDiskLimit    = "disk_limit"
	flagTimeLimit    = "time_limit" // only ever near: the outcome timeout needs no flag
	// nearPrefix marks a limit that was approached and not passed.
	nearPrefix = "near_"
)

// fillLimits does for the limits what SaveSettings does for the rest.
func fillLimits(s *manifests.Settings, chosen, base manifests.Settings) {
	s.MemoryBytes = cmp.Or(chosen.MemoryBytes, base.MemoryBytes, DefaultMemory)
	s.Processes = cmp.Or(chosen.Processes, base.Processes, DefaultProcesses)
	s.DiskBytes = cmp.Or(chosen.DiskBytes, base.DiskBytes, DefaultDisk)
}

func checkLimits(s manifests.Settings) error {
	switch {
	case s.MemoryBytes < leastMemory:
		return fmt.Errorf("a memory limit of %d bytes is below the least, %s", s.MemoryBytes, size(leastMemory))
	case s.DiskBytes < leastDisk:
		return fmt.Errorf("a disk limit of %d bytes is below the least, %s", s.DiskBytes, size(leastDisk))
	case s.Processes < 1 || s.Processes > mostProcesses:
		return fmt.Errorf("a limit of %d processes is not between 1 and %d", s.Processes, mostProcesses)
	}
	return nil
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func (j *job) limits() quota.Amounts {
	return quota.Amounts{quota.Memory: j.settings.MemoryBytes, quota.Processes: int64(j.settings.Processes), quota.Disk: j.settings.DiskBytes}
}

var limitFlags = [...]string{quota.Memory: flagMemoryLimit, quota.Processes: flagProcessLimit, quota.Disk: flagDiskLimit}

func (j *job) overLimit(r quota.Resource) *ending {
	limit := j.limits()[r]
	switch r {
	case quota.Memory:
		return &ending{manifests.OutOfMemory, "the memory in use went over the limit of " + size(limit)}
	case quota.Processes:
		return &ending{manifests.Unresolved, fmt.Sprintf("the processes and threads went over the limit of %d", limit)}
	default:
		return &ending{manifests.Unresolved, "the files written went over the limit of " + size(limit)}
	}
}

// settle closes the sandbox and records what it used. It returns how the trial
// ended: a limit that was passed outranks err, which is then only its echo.
func (j *job) settle(err error) error {
	j.box.Close()
	usage, o := j.box.Usage(), &j.result.Observation
	o.CPUMilliseconds, o.PeakMemoryBytes = usage.CPU.Milliseconds(), usage.Peak[quota.Memory]
	for r, limit := range j.limits() {
		if slices.Contains(usage.Exceeded, quota.Resource(r)) {
			j.flag(limitFlags[r])
		} else {
			j.flagIfNear(limitFlags[r], usage.Peak[r], limit)
		}
	}
	switch {
	case len(usage.Exceeded) > 0:
		j.result.Statuses = manifests.Digest{}
		return j.overLimit(usage.Exceeded[0])
	case usage.HostShort && (err != nil || j.result.Outcome != manifests.Resolved):
		return errHostShort
	}
	return err
}

var errHostShort = errors.New("the host ran out of memory before the trial reached its limit, so the outcome cannot be trusted")

func (j *job) flagIfNear(flag string, used, limit int64) {
	if float64(used) >= nearShare*float64(limit) {
		j.flag(nearPrefix + flag)
	}
}

// MetLimit reports whether a trial was ended by a limit that it might have kept
// to on another host, or at another moment.
func MetLimit(res *manifests.Result) bool {
	flags := res.Observation.Flags
	return res.Outcome == manifests.Timeout || res.Outcome == manifests.OutOfMemory ||
		slices.Contains(flags, flagProcessLimit) || slices.Contains(flags, flagDiskLimit)
}

// CameClose reports whether a trial was close to the limit that ended another.
func CameClose(res, ended *manifests.Result) bool {
	limits := ended.Observation.Flags
	if ended.Outcome == manifests.Timeout {
		limits = []string{flagTimeLimit}
	}
	return slices.ContainsFunc(limits, func(flag string) bool { return slices.Contains(res.Observation.Flags, nearPrefix+flag) })
}
