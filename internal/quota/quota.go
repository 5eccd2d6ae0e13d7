// Package quota holds a sandbox to its limits on memory, processes and disk, and
// measures what it used. Start with [NewGuard].
//
// A delegated cgroup lets the kernel enforce the limit on memory. All else is
// sampled from outside the sandbox, where its programs can neither use up the
// watcher's threads nor inherit its way into the host's folders.
package quota

import "time"

// Resource is something that a sandbox may use only so much of.
type Resource int

// The resources.
const (
	Memory    Resource = iota // bytes
	Processes                 // threads count too
	Disk                      // bytes
)

// Amounts holds a number for each Resource.
type Amounts [Disk + 1]int64

// Usage is what a sandbox used.
type Usage struct {
	// CPU covers the programs, the supervisor and the watcher.
	CPU  time.Duration
	Peak Amounts
	// Exceeded lists the limits that the sandbox went over. The first one ended it.
	Exceeded []Resource
	// HostShort means that the kernel killed a process, perhaps one of the
	// sandbox's, for want of memory that the limit would have allowed.
	HostShort bool
}

// The ways of enforcing limits.
const (
	ByCgroup  = "cgroup"
	ByWatcher = "watcher"
)

// CgroupVariable names the folder of a cgroup to use, or is "none".
const CgroupVariable = "REPRISE_CGROUP"

// Backstop is the number of processes at which the kernel should refuse a fork.
// It leaves room for the supervisor's threads, and time for the watcher to see
// that the limit was passed before any program finds out.
func Backstop(processes int64) int64 { return processes + processes/2 + 256 }

// Modest returns limits for a sandbox that runs next to nothing.
func Modest() Amounts { return Amounts{Memory: 1 << 30, Processes: 256, Disk: 1 << 30} }
