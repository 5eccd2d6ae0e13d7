// Package trial runs one patch on one instance, in a sandbox of its own. It is
// what replay and capture's validation share. Start with [NewRunner].
package trial

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"reprise/internal/recording"
	"reprise/internal/rootfs"
	"reprise/manifests"
	"reprise/store"
)

// Runner runs trials. It is safe for concurrent use.
type Runner struct {
	store *store.Store
	way   rootfs.Way
	cpus  *cpuPool
	host  map[string]string
	// prepared holds what pinned harnesses wrote for each instance's tests.
	prepared *sync.Map
	// recorder is set only by Through.
	recorder *recording.Recorder
	// live is set only by With. bases holds the base tree of each scored task.
	live  *Live
	bases *sync.Map
}

// NewRunner makes sure that this host can start a sandbox. mount is a rootfs.Way,
// or empty for the cheapest one that works.
func NewRunner(ctx context.Context, s *store.Store, mount string) (*Runner, error) {
	way, err := rootfs.Choose(ctx, s, mount)
	if err != nil {
		return nil, err
	}
	return &Runner{store: s, way: way, cpus: newCPUPool(), host: hostFacts(way), prepared: new(sync.Map), bases: new(sync.Map)}, nil
}

// With returns a Runner whose scored trials are recorded, and not replayed.
func (r *Runner) With(live *Live) *Runner {
	with := *r
	with.live = live
	return &with
}

// Try runs a trial afresh, and stores what its result refers to. Whatever goes
// wrong is an outcome; the error is only that ctx has ended.
func (r *Runner) Try(ctx context.Context, in *manifests.Instance, t manifests.Trial) (*manifests.Result, error) {
	start := time.Now()
	res := &manifests.Result{Trial: t}
	err := r.try(ctx, in, res, nil)
	if err == nil && res.Outcome == manifests.ApplyFailed && res.Scorecard.Benchmark == "" {
		r.diagnose(ctx, in, res)
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	o := &res.Observation
	if err != nil {
		res.Outcome, res.Statuses, o.Detail = manifests.InfraError, manifests.Digest{}, err.Error()
	}
	o.Detail = printable(o.Detail)
	o.Started, o.Milliseconds, o.Host = start.UTC().Format(time.RFC3339), time.Since(start).Milliseconds(), r.host
	return res, nil
}

func (r *Runner) try(ctx context.Context, in *manifests.Instance, res *manifests.Result, u *undoing) error {
	j, err := r.load(in, res)
	if err != nil {
		return err
	}
	j.undoing, res.Scorecard.Benchmark = u, j.grader.benchmark
	if j.patched && len(j.patch) == 0 {
		res.Outcome = manifests.EmptyPatch
		return nil
	} else if j.grader.benchmark != "" {
		return r.assess(ctx, j)
	}
	return r.inside(ctx, j, func() error {
		leastFree := watchDisk(r.store.LocalDir())
		err := j.settle(j.run(ctx))
		if early, ok := errors.AsType[*ending](err); ok {
			res.Outcome, res.Observation.Detail, err = early.outcome, early.detail, nil
		}
		return cmp.Or(err, distrust(res, leastFree()))
	})
}

// inside gives the job a sandbox for as long as do runs.
func (r *Runner) inside(ctx context.Context, j *job, do func() error) error {
	root, err := j.openRoot(ctx)
	if err != nil {
		return err
	}
	defer root.Close()
	return r.enter(ctx, root, j, do)
}

func (r *Runner) enter(ctx context.Context, root *rootfs.RootFS, j *job, do func() error) error {
	scratch, err := root.NewScratch(ctx)
	if err != nil {
		return err
	}
	defer scratch.Remove()
	j.upper = scratch.Upper()
	cpus := r.cpus.take(j.settings.CPUs)
	defer r.cpus.release(cpus)
	if j.box, err = root.Enter(ctx, scratch, cpus, j.limits()); err != nil {
		return err
	}
	defer j.closeLogs()
	defer j.box.Close()
	if err := j.trace(ctx); err != nil {
		return err
	}
	return j.withNetwork(ctx, r.recorder, do)
}
