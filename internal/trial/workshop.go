package trial

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"reprise/internal/treediff"
	"reprise/manifests"
)

// HarnessHome is the folder of an agent's harness, in the environment that it works on.
const HarnessHome = "/harness"

// work gives do a sandbox in which to make a patch. That has the trial's environment and settings,
// and the listing beside unless it is zero, but nothing of the tests: no script, service or recording.
//
// The rollout gets the tree's changes as its Patch, unless do sets one. An *ending from do is a limit, and
// any other error makes the rollout Broken. The error is only that ctx has ended.
func (r *Runner) work(ctx context.Context, in *manifests.Instance, t manifests.Trial, beside manifests.Digest, do func(*job, *manifests.Rollout) error) (*manifests.Rollout, error) {
	start := time.Now()
	t.Inputs = maps.Clone(t.Inputs)
	maps.DeleteFunc(t.Inputs, func(k manifests.InputKind, _ manifests.Digest) bool {
		return !k.OfAgent() && k != manifests.InputEnvironment && k != manifests.InputSettings
	})
	rollout := &manifests.Rollout{Trial: t, Ending: manifests.Exited, Started: start.UTC().Format(time.RFC3339)}
	j := &job{runner: r, store: r.store, instance: in, result: &manifests.Result{Trial: t}}
	leastFree := watchDisk(r.store.LocalDir())
	err := j.work(ctx, rollout, beside, do)
	if leastFree() < fullDisk && err == nil {
		err = errors.New("the sandbox's disk ran out of space, so the rollout cannot be trusted")
	}
	if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		rollout.Ending, rollout.Detail, rollout.Patch = manifests.Broken, err.Error(), manifests.Digest{}
	}
	rollout.Detail, rollout.Milliseconds = printable(rollout.Detail), time.Since(start).Milliseconds()
	return rollout, nil
}

func (j *job) work(ctx context.Context, rollout *manifests.Rollout, beside manifests.Digest, do func(*job, *manifests.Rollout) error) error {
	if err := errors.Join(j.loadEnvironment(), j.store.Load(rollout.Inputs[manifests.InputSettings], &j.settings)); err != nil {
		return err
	}
	root, err := j.openRoot(ctx)
	if err != nil {
		return err
	}
	defer root.Close()
	if !beside.IsZero() {
		if err := root.Add(ctx, beside, HarnessHome); err != nil {
			return err
		}
	}
	return j.runner.enter(ctx, root, j, func() error {
		err := do(j, rollout)
		if rollout.Ending == manifests.Broken {
			return err // and no limit may stand in for it
		}
		j.result.Outcome = manifests.Unresolved // a host that ran short of memory is never trusted
		if limit, ok := errors.AsType[*ending](j.settle(err)); ok {
			rollout.Ending, rollout.Detail = manifests.OverLimit, limit.detail
		} else if err != nil {
			return err
		} else if j.box.Usage().HostShort {
			return errHostShort
		}
		if !rollout.Patch.IsZero() {
			return nil
		}
		patch, err := treediff.Patch(ctx, j.store, root.Before(), j.upper, j.env.Config.Repository)
		if errors.Is(err, treediff.ErrTooLarge) {
			rollout.Ending, rollout.Detail, patch = manifests.OverLimit, err.Error(), nil
		} else if err != nil {
			return fmt.Errorf("take the patch from the tree: %w", err)
		}
		return j.keep(&rollout.Patch, patch, nil)
	})
}
