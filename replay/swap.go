package replay

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reprise/internal/drift"
	"reprise/internal/swap"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

// Swap says what to take from another run.
type Swap struct {
	// Store holds From. What is needed is copied from it.
	Store *store.Store
	From  *manifests.Run
	// Names are inputs such as "patch", packages such as "pip:werkzeug", absolute paths and URLs.
	// Each must differ in some instance.
	Names []string
}

// PlanSwap is PlanAgain with some inputs, packages or files as another run has
// them. That run also stands in for what the recorded one does not know. The plan
// is for the instances that both have, on an unnamed suite of its own.
func PlanSwap(ctx context.Context, s *store.Store, recorded *manifests.Run, sw Swap, c Choices) (*manifests.Run, error) {
	if !recorded.Shard.IsZero() || !sw.From.Shard.IsZero() {
		return nil, errors.New("a swap needs whole runs: merge the shards first")
	}
	m := &mixer{store: s, swap: sw, used: map[string]bool{}}
	if err := errors.Join(m.a.read(s, recorded), m.b.read(sw.Store, sw.From)); err != nil {
		return nil, err
	}
	run, suite := *recorded, manifests.Suite{Source: m.a.suite.Source}
	run.Scope, run.Results, run.Pending, run.Rollouts, run.Denominator = nil, nil, nil, nil, ""
	for _, id := range slices.Sorted(maps.Keys(m.a.trials)) {
		if m.b.trials[id] == nil || len(c.IDs) > 0 && !slices.Contains(c.IDs, id) {
			continue
		}
		in, inputs, err := m.mix(ctx, id)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", id, err)
		}
		maps.DeleteFunc(inputs, func(k manifests.InputKind, _ manifests.Digest) bool { return k.OfAgent() }) // no agent made this mix
		if inputs[manifests.InputPatch] != m.a.trials[id][manifests.InputPatch] {
			run.Patches = manifests.Source{Name: "swapped in from " + sw.From.Patches.Name}
		}
		suite.Instances, run.Scope = append(suite.Instances, in), append(run.Scope, id)
		run.Pending = append(run.Pending, manifests.Trial{InstanceID: id, Attempt: 1, Inputs: inputs})
	}
	if len(run.Scope) == 0 {
		return nil, errors.New("nothing to run: no instance that was asked for has a patch in both runs")
	}
	for _, name := range sw.Names {
		if !m.used[name] {
			return nil, fmt.Errorf("nothing called %.200q differs between the two runs", name)
		}
	}
	d, err := s.Save(&suite)
	if err != nil {
		return nil, err
	}
	return PlanAgain(s, &run, d, c)
}

// source is a run's first attempts, and its suite if it has one.
type source struct {
	suite  manifests.Suite
	trials map[string]manifests.Inputs
}

func (r *source) read(s *store.Store, run *manifests.Run) error {
	r.trials = map[string]manifests.Inputs{}
	for _, t := range run.Trials() {
		if t.Attempt == 1 && !lacksPatch(t) && (!isBare(t) || run.Origin != "") {
			r.trials[t.InstanceID] = t.Inputs
		}
	}
	if run.Suite.IsZero() {
		return nil
	}
	return s.Load(run.Suite, &r.suite)
}

type mixer struct {
	store *store.Store
	swap  Swap
	a, b  source
	used  map[string]bool
}

// mix returns an instance with the mixed environment, recording and tests, and the inputs of its trial.
func (m *mixer) mix(ctx context.Context, id string) (in manifests.Instance, inputs manifests.Inputs, err error) {
	inA, inB := m.a.suite.Find(id), m.b.suite.Find(id)
	a, b := drift.SideOf(m.a.trials[id], inA), drift.SideOf(m.b.trials[id], inB)
	if inA != nil && inA.Evicted {
		return in, nil, manifests.ErrEvicted
	}
	needed := drift.Side{Inputs: b.Inputs}.Refs()
	if inB != nil { // which has the environment, or what is left of it
		needed = append(needed, inB.Refs()...)
	}
	if err := m.store.Fetch(ctx, m.swap.Store, needed); err != nil {
		return in, nil, err
	}
	if a, b, err = swap.Complete(a, b); err != nil {
		return in, nil, err
	}
	pair, err := swap.Open(m.store, a, b)
	if err != nil {
		return in, nil, err
	}
	var set swap.Set
	for _, name := range m.swap.Names {
		found := pair.Find(name)
		set, m.used[name] = set.Plus(swap.Of(found...)), m.used[name] || len(found) > 0
	}
	mixed, err := pair.Mix(ctx, set)
	if err != nil {
		return in, nil, err
	}
	// The gold patch and the statement go with the tests.
	if inA == nil || inA.Inputs[manifests.InputTests] != mixed.Inputs[manifests.InputTests] {
		inA = inB
	}
	if inB != nil && inB.Evicted && (inA == inB || mixed.Environment != inA.Environment) {
		return in, nil, manifests.ErrEvicted
	}
	in = *inA
	in.Inputs, in.Environment, in.Validation = maps.Clone(in.Inputs), mixed.Environment, manifests.Validation{Status: manifests.Unvalidated}
	in.Inputs[manifests.InputEnvironment] = mixed.Inputs[manifests.InputEnvironment]
	delete(in.Inputs, manifests.InputNetwork)
	in.Network = manifests.Network{}
	if d := mixed.Inputs[manifests.InputNetwork]; !d.IsZero() {
		in.Inputs[manifests.InputNetwork] = d
		in.Network.Path, err = nix.AddRecording(ctx, m.store, id+"-network", d)
	}
	return in, maps.Clone(mixed.Inputs), err
}
