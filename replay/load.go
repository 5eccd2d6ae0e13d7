package replay

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reprise/manifests"
	"reprise/store"
)

// Load reads the run with a name or digest. For one that is running or was
// killed, that includes the results so far.
func Load(s *store.Store, ref string) (*manifests.Run, error) {
	e, err := s.Lookup(ref)
	if err != nil {
		return nil, err
	}
	if e.Kind != manifests.FormatRun {
		return nil, fmt.Errorf("%q is a suite, not a run", ref)
	}
	run := new(manifests.Run)
	if err = s.Load(e.Manifest, run); err == nil {
		err = addJournal(s, e.Name, run)
	}
	if err != nil {
		return nil, fmt.Errorf("read the run %q: %w", ref, err)
	}
	return run, nil
}

func addJournal(s *store.Store, name string, run *manifests.Run) error {
	if len(run.Pending) == 0 {
		return nil
	}
	refs, err := s.Journal(name)
	if err != nil {
		return err
	}
	var results []manifests.Result
	attached, lostRollout := map[*manifests.RolloutRef]bool{}, false
	for _, ref := range refs {
		switch ref.Format {
		case manifests.FormatResult:
			var res manifests.Result
			if err := s.Load(ref.Digest, &res); err == nil {
				results = append(results, res)
			} else if _, lost := errors.AsType[*store.DamageError](err); !lost { // a trial whose result is lost stays pending
				return err
			}
		case manifests.FormatRollout:
			var rollout manifests.Rollout
			err := s.Load(ref.Digest, &rollout)
			if _, lost := errors.AsType[*store.DamageError](err); lost {
				lostRollout = true
			} else if err != nil {
				return err
			} else if planned := run.RolloutOf(rollout.Trial); planned != nil {
				attach(planned, ref.Digest, &rollout)
				attached[planned] = true
			}
		}
	}
	// Nothing says whose a lost rollout was, so each trial that it may have made the patch of stays pending.
	results = slices.DeleteFunc(results, func(res manifests.Result) bool {
		ref := run.RolloutOf(res.Trial)
		return lostRollout && ref != nil && !ref.Carried && !attached[ref]
	})
	settle(run, results)
	return nil
}

// settle moves each pending trial that one of the results is for, with exactly
// its inputs, to the run's results.
func settle(run *manifests.Run, results []manifests.Result) {
	byTrial := make(map[trialKey]*manifests.Result, len(results))
	for i := range results {
		byTrial[trialKey{results[i].InstanceID, results[i].Attempt}] = &results[i]
	}
	run.Pending = slices.DeleteFunc(run.Pending, func(t manifests.Trial) bool {
		res := byTrial[trialKey{t.InstanceID, t.Attempt}]
		if res == nil || !sameTrial(run, res.Trial, t) {
			return false
		}
		run.Results = append(run.Results, *res)
		return true
	})
	slices.SortFunc(run.Results, func(a, b manifests.Result) int { return compareTrials(a.Trial, b.Trial) })
}

func compareTrials(a, b manifests.Trial) int {
	return cmp.Or(cmp.Compare(a.InstanceID, b.InstanceID), cmp.Compare(a.Attempt, b.Attempt))
}

func sameTrial(run *manifests.Run, done, planned manifests.Trial) bool {
	return compareTrials(done, planned) == 0 && maps.Equal(asPlanned(run, done.Inputs), asPlanned(run, withPatchOf(planned, done)))
}
