package verify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"reprise/internal/drift"
	"reprise/internal/trial"
	"reprise/manifests"
	"reprise/store"
)

// Budget bounds what one call of Explain may spend. A zero field is no bound.
type Budget struct {
	// Replays does not count those that an earlier call left to resume from.
	Replays int
	// Time is how long new replays may start. Those that have started end by themselves.
	Time time.Duration
}

var errBudget = errors.New("the budget ran out")

// lab runs the replays of one explanation, and keeps them until it is complete.
type lab struct {
	store  *store.Store
	runner *trial.Runner
	claim  *store.Claim
	slots  chan struct{}
	budget Budget
	start  time.Time

	mu    sync.Mutex
	spent int
	// earlier is what the journal held. It does not change.
	earlier map[string]*manifests.Result
}

func openLab(ctx context.Context, s *store.Store, name string, opts Options) (l *lab, err error) {
	l = &lab{store: s, slots: make(chan struct{}, trial.Workers(opts.Workers, 0)), budget: opts.Budget, earlier: map[string]*manifests.Result{}}
	if l.runner, err = trial.NewRunner(ctx, s, opts.Mount); err != nil {
		return nil, err
	}
	if l.claim, err = s.Claim(name); err != nil {
		return nil, fmt.Errorf("the same explanation is running: %w", err)
	}
	refs, err := s.Journal(name)
	for _, ref := range refs {
		res := new(manifests.Result)
		failure := s.Load(ref.Digest, res)
		if _, lost := errors.AsType[*store.DamageError](failure); !lost { // what is lost is replayed again
			err, l.earlier[trialKey(res.Trial)] = errors.Join(err, failure), res
		}
	}
	if err != nil {
		l.claim.Release()
		return nil, err
	}
	return l, nil
}

func trialKey(t manifests.Trial) string { return fmt.Sprint(t) }

// replay returns a result that this explanation made, now or before it was interrupted.
func (l *lab) replay(ctx context.Context, id string, side drift.Side, attempt int) (*manifests.Result, error) {
	t := manifests.Trial{InstanceID: id, Attempt: attempt, Inputs: side.Inputs}
	if res := l.earlier[trialKey(t)]; res != nil {
		return res, nil
	}
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if !l.spend() {
		return nil, errBudget
	}
	res, err := l.runner.Try(ctx, &manifests.Instance{ID: id, Environment: side.Environment}, t)
	if err != nil || res.Outcome == manifests.InfraError {
		return res, err
	}
	return res, l.claim.Append(manifests.FormatResult, res)
}

func (l *lab) spend() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.start.IsZero() {
		l.start = time.Now()
	}
	if l.budget.Replays > 0 && l.spent >= l.budget.Replays || l.budget.Time > 0 && time.Since(l.start) > l.budget.Time {
		return false
	}
	l.spent++
	return true
}
