package quota

import (
	"context"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Guard enforces the limits of one sandbox.
type Guard struct {
	limits Amounts
	group  *cgroup // nil unless one was delegated
	// kills counts the processes that the kernel had killed for want of memory before the sandbox began.
	kills int64

	view     *View
	disk     *gauge
	stop     context.CancelFunc
	watchers sync.WaitGroup

	mu    sync.Mutex
	usage Usage
	ended bool
}

// NewGuard prepares for a sandbox. The caller must close it.
func NewGuard(limits Amounts) (*Guard, error) {
	g := &Guard{limits: limits}
	parent, err := delegated()
	if parent != "" {
		g.group, err = newCgroup(parent, limits)
	} else {
		g.kills = hostKills()
	}
	if err != nil {
		return nil, err
	}
	return g, nil
}

// Place makes the supervisor start in the sandbox's cgroup, if it has one.
func (g *Guard) Place(attr *syscall.SysProcAttr) {
	if g.group != nil {
		attr.UseCgroupFD, attr.CgroupFD = true, int(g.group.leaf.Fd())
	}
}

// Watch takes over a view, and samples it until Close. Going over a limit ends the sandbox.
func (g *Guard) Watch(v *View) {
	memory := v.memory
	if g.group != nil {
		memory = g.group.memory
	}
	ctx, stop := context.WithCancel(context.Background())
	g.mu.Lock()
	defer g.mu.Unlock()
	g.view, g.stop = v, stop
	g.disk = &gauge{resource: Disk, rest: 5 * time.Second, host: v.hostDisk, measure: func() int64 { return v.disk(g.limits[Disk]) }}
	for _, m := range []*gauge{
		{resource: Memory, rest: tick, host: hostMemory, measure: memory},
		{resource: Processes, rest: time.Second / 4, host: hostThreads, measure: v.threads},
		g.disk,
	} {
		m.start(g.limits[m.resource])
		g.watchers.Go(func() { g.watch(ctx, m) }) // each by itself, since a walk over the disk can take long
	}
}

func (g *Guard) watch(ctx context.Context, m *gauge) {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if m.due() && g.sample(m) {
			g.End()
			return
		}
	}
}

func (g *Guard) sample(m *gauge) (over bool) {
	over = m.sample()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.usage.CPU += m.cost
	g.usage.Peak[m.resource] = m.peak
	if over {
		g.exceed(m.resource)
	}
	return over
}

func (g *Guard) exceed(r Resource) {
	if !slices.Contains(g.usage.Exceeded, r) {
		g.usage.Exceeded = append(g.usage.Exceeded, r)
	}
}

// End kills the sandbox's programs. It first notes their CPU time, which the
// kernel passes on to no one when it clears out a PID namespace.
func (g *Guard) End() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.view != nil && !g.ended {
		g.ended = true
		g.usage.CPU += g.view.unreapedCPU()
		g.view.kill()
	}
}

// Close returns what the sandbox used. The supervisor has ended, or is nil if it never began.
func (g *Guard) Close(supervisor *os.ProcessState) Usage {
	g.End()
	if g.view != nil {
		g.stop()
		g.watchers.Wait()
		if g.disk.rose() { // files that are left count, however late they were written
			g.sample(g.disk)
		}
		g.view.close()
	}
	if supervisor != nil {
		g.usage.CPU += supervisor.UserTime() + supervisor.SystemTime()
	}
	if g.group == nil {
		g.usage.HostShort = hostKills() > g.kills
		return g.usage
	}
	defer g.group.remove()
	if g.group.count("memory.events", "oom") > 0 {
		g.exceed(Memory)
		g.usage.Peak[Memory] = g.limits[Memory]
	} else {
		g.usage.HostShort = g.group.count("memory.events", "oom_kill") > 0
	}
	if g.group.count("pids.events", "max") > 0 && g.group.reached(Backstop(g.limits[Processes])) {
		g.exceed(Processes)
	}
	// This has the programs that nobody waited for too, and lacks only the watcher.
	g.usage.CPU = max(g.usage.CPU, time.Duration(g.group.count("cpu.stat", "usage_usec"))*time.Microsecond)
	return g.usage
}
