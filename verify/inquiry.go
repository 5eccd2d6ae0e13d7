package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"reprise/internal/drift"
	"reprise/internal/swap"
	"reprise/internal/trial"
	"reprise/manifests"
)

// inquiry explains one changed verdict. A set of suspects stands for A's inputs with
// those taken from B, so the empty set is A, and the set of all is B.
type inquiry struct {
	*explanation
	f    *Finding
	pair *swap.Pair
	// tried has each set that was replayed, in order.
	tried []*series
	// stage says what is being done, and count is where its replays are counted.
	stage string
	count *int
	// found are the causes so far, and lead is the least set known to hold another.
	found []cause
	lead  swap.Set
	// harmless is what was left of B when the search ended.
	harmless swap.Set
}

// series is the replays of one set.
type series struct {
	set  swap.Set
	side drift.Side
	// title is set on a series that the finding lists as an experiment.
	title string
	// results are by attempt, from 1.
	results []*manifests.Result
	// from is the first result that counts in the experiment.
	from int
}

func (s *series) experiment() Experiment {
	x := Experiment{Inputs: s.title, Replays: len(s.results[s.from:])}
	for _, res := range s.results[s.from:] {
		if res.Outcome == manifests.Resolved {
			x.Resolved++
		}
	}
	return x
}

// always reports whether every replay that counts had the given verdict.
func (s *series) always(resolved bool) bool {
	x := s.experiment()
	return resolved && x.Resolved == x.Replays || !resolved && x.Resolved == 0
}

func (s *series) mixed() bool { return !s.always(true) && !s.always(false) }

// cannotReplay ends an inquiry, and no other.
type cannotReplay struct{ error }

func (e *explanation) inquire(ctx context.Context, f *Finding) error {
	q := &inquiry{explanation: e, f: f}
	err := q.open()
	if err == nil {
		err = q.conduct(ctx)
	}
	for _, s := range q.tried {
		if s.title != "" && len(s.results) > s.from {
			f.Experiments = append(f.Experiments, s.experiment())
		}
	}
	if errors.Is(err, errBudget) {
		q.runOutOfBudget()
		return nil
	} else if why, ok := errors.AsType[cannotReplay](err); ok {
		f.Flags, f.Evidence = append(f.Flags, NotReplayed), fmt.Sprintf("%s; it could not be replayed: %v", f.Evidence, why)
		return nil
	}
	return err
}

func (q *inquiry) open() error {
	a, b, err := swap.Complete(q.a.side(q.f.a.Result), q.b.side(q.f.b.Result))
	if err == nil {
		err = errors.Join(trial.Check(q.lab.store, a.Inputs), trial.Check(q.lab.store, b.Inputs))
	}
	if err != nil {
		return cannotReplay{err}
	}
	q.pair, err = swap.Open(q.lab.store, a, b)
	return err
}

func (q *inquiry) conduct(ctx context.Context) error {
	if settled, err := q.repeat(ctx, firstRepeats); settled || err != nil {
		return err
	}
	q.enter("searching", &q.f.Replays.Search)
	rest, err := q.search(ctx)
	if err != nil {
		return err
	}
	q.harmless = rest
	if confirmed, err := q.confirm(ctx, rest); confirmed || err != nil {
		return err
	}
	// A search that cannot be confirmed was most likely misled by chance.
	if settled, err := q.repeat(ctx, mostRepeats); settled || err != nil {
		return err
	}
	q.f.conclude(Undetermined, "each side was steady, but repeats did not bear out what the search found")
	q.f.Suspects, q.f.Flags = q.describe(q.pair.All().Minus(rest)), append(q.f.Flags, Unconfirmed)
	q.suspectPatch()
	return nil
}

func (q *inquiry) enter(stage string, count *int) {
	q.stage, q.count = stage, count
	q.tell(Event{InstanceID: q.f.InstanceID, Stage: stage})
}

// series returns the replays of a set so far.
func (q *inquiry) series(ctx context.Context, set swap.Set) (*series, error) {
	if i := slices.IndexFunc(q.tried, func(s *series) bool { return s.set.Equal(set) }); i >= 0 {
		return q.tried[i], nil
	}
	side, err := q.pair.Mix(ctx, set)
	if err != nil {
		return nil, err
	}
	s := &series{set: set, side: side}
	q.tried = append(q.tried, s)
	return s, nil
}

// extend replays in parallel until a series has n results. It returns an
// infra_error as a cannotReplay, and does not keep it.
func (q *inquiry) extend(ctx context.Context, s *series, n int) error {
	fresh := make([]*manifests.Result, max(n-len(s.results), 0))
	errs := make([]error, len(fresh))
	var wg sync.WaitGroup
	for i := range fresh {
		wg.Go(func() { fresh[i], errs[i] = q.lab.replay(ctx, q.f.InstanceID, s.side, len(s.results)+i+1) })
	}
	wg.Wait()
	for i, res := range fresh {
		if errs[i] != nil {
			return errs[i]
		}
		if *q.count++; res.Outcome == manifests.InfraError {
			return cannotReplay{errors.New(res.Observation.Detail)}
		}
		s.results = append(s.results, res)
	}
	if len(fresh) > 0 {
		q.tell(Event{InstanceID: q.f.InstanceID, Stage: fmt.Sprintf("%s, after %d replays", q.stage, q.f.Replays.Total())})
	}
	return nil
}
