package verify

import (
	"errors"
	"maps"
	"slices"

	"reprise/internal/trial"
	"reprise/manifests"
	"reprise/store"
)

// Change is what became of an instance's verdict from run A to run B.
type Change string

// The changes.
const (
	Same   Change = "same"
	Lost   Change = "lost"
	Gained Change = "gained"
	OnlyA  Change = "only_a"
	OnlyB  Change = "only_b"
	// Unknown means that a run has yet to try the instance, or that neither
	// resolved it and one ended in an infra_error.
	Unknown Change = "unknown"
)

// Cause is why a verdict changed: one of these, or the name of an input.
type Cause string

// The causes that are not inputs.
const (
	Flaky          Cause = "flaky"
	Infrastructure Cause = "infrastructure"
	Undetermined   Cause = "undetermined"
)

// Basis says how a cause is known.
type Basis string

// Inferred means from the records, with no experiment.
const Inferred Basis = "inferred"

// Finding compares the two results of one instance.
type Finding struct {
	InstanceID string `json:"instance_id"`
	Attempt    int    `json:"attempt"`
	Change     Change `json:"change"`
	// An outcome is empty where the run has no result.
	OutcomeA manifests.Outcome `json:"outcome_a,omitempty"`
	OutcomeB manifests.Outcome `json:"outcome_b,omitempty"`
	// Inputs are those that differ, or are unknown in either run.
	Inputs []manifests.InputKind `json:"inputs"`
	// Tests are the listed tests whose status differs, where both runs graded them.
	Tests []Moved `json:"tests"`
	// Cause and Basis are set when both runs have a result, and Change is not Same.
	Cause Cause `json:"cause,omitempty"`
	Basis Basis `json:"basis,omitempty"`
}

// Moved is a test with two statuses. One is empty where the test was not listed.
type Moved struct {
	Test string               `json:"test"`
	From manifests.TestStatus `json:"from"`
	To   manifests.TestStatus `json:"to"`
}

func examine(k key, a, b entry) Finding {
	f := Finding{InstanceID: k.id, Attempt: k.attempt, Inputs: []manifests.InputKind{}, Tests: []Moved{}}
	if a.state == done {
		f.OutcomeA = a.Outcome
	}
	if b.state == done {
		f.OutcomeB = b.Outcome
	}
	switch {
	case min(a.state, b.state) == pending:
		f.Change = Unknown
	case a.state > b.state:
		f.Change = OnlyA
	case a.state < b.state:
		f.Change = OnlyB
	}
	if f.Change != "" {
		return f
	}
	f.Inputs = a.Inputs.Differences(b.Inputs)
	switch inA, inB := a.Outcome == manifests.Resolved, b.Outcome == manifests.Resolved; {
	case inA && !inB:
		f.Change = Lost
	case inB && !inA:
		f.Change = Gained
	case f.either(manifests.InfraError):
		f.Change = Unknown
	default:
		f.Change = Same
	}
	if f.Change != Same {
		f.Cause, f.Basis = f.infer(a.Result, b.Result), Inferred
	}
	return f
}

func (f *Finding) either(outcomes ...manifests.Outcome) bool {
	return slices.Contains(outcomes, f.OutcomeA) || slices.Contains(outcomes, f.OutcomeB)
}

// infer names a cause only where the records leave one candidate.
func (f *Finding) infer(a, b *manifests.Result) Cause {
	switch {
	case f.either(manifests.InfraError):
		return Infrastructure
	case len(f.Inputs) > 1 || len(a.Inputs.Unknown())+len(b.Inputs.Unknown()) > 0:
		return Undetermined
	case len(f.Inputs) == 1:
		return Cause(f.Inputs[0])
	case f.either(manifests.Timeout, manifests.OutOfMemory), a.Observation.Host[trial.HostLimits] != b.Observation.Host[trial.HostLimits]:
		return Infrastructure
	}
	return Flaky
}

func (f *Finding) addTests(storeA *store.Store, a manifests.Digest, storeB *store.Store, b manifests.Digest) error {
	if a == b || a.IsZero() || b.IsZero() {
		return nil
	}
	var from, to manifests.Statuses
	if err := errors.Join(storeA.Load(a, &from), storeB.Load(b, &to)); err != nil {
		return err
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(from.Tests)), maps.Keys(to.Tests))
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if from.Tests[id] != to.Tests[id] {
			f.Tests = append(f.Tests, Moved{id, from.Tests[id], to.Tests[id]})
		}
	}
	return nil
}
