// Package verify compares two runs: whether they are the same and, where they are
// not, which instances changed and what the records say of the cause.
// Start with [Compare].
package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"reprise/manifests"
	"reprise/store"
)

// Match says how alike two runs are. It does not cover their logs.
type Match string

// The degrees of likeness.
const (
	Identical  Match = "identical"  // the same results_digest
	Equivalent Match = "equivalent" // the same instances, with the same verdicts
	Different  Match = "different"
)

// Report is what Compare found.
type Report struct {
	Match Match `json:"match"`
	A     Side  `json:"a"`
	B     Side  `json:"b"`
	Logs  Logs  `json:"logs"`
	// Instances has a finding for each instance of either run, in order of id, except
	// those that both count and neither has a patch for.
	Instances []Finding `json:"instances"`
}

// Side is one run as a whole.
type Side struct {
	// ResultsDigest is nil if the run has none. NoDigest then says why.
	ResultsDigest *manifests.Digest `json:"results_digest"`
	NoDigest      string            `json:"no_digest,omitempty"`
	Resolved      int               `json:"resolved"`
	// Instances is the full denominator.
	Instances int `json:"instances"`
}

// Logs counts the instances that have a log in both runs, and how many of those logs are equal.
type Logs struct {
	Compared    int `json:"compared"`
	Equal       int `json:"equal"`
	MaskedEqual int `json:"masked_equal"`
}

// Regression reports whether a verdict was lost, and a changed patch is or may be the cause.
func (r *Report) Regression() bool {
	return slices.ContainsFunc(r.Instances, func(f Finding) bool {
		return f.Change == Lost && f.Cause != Infrastructure && slices.Contains(f.Inputs, manifests.InputPatch)
	})
}

// Record is a run and the store that holds it.
type Record struct {
	Store *store.Store
	Run   *manifests.Run
}

// Compare compares run b with run a, from their records alone. The error means
// that those could not be read.
func Compare(a, b Record) (*Report, error) {
	r := &Report{Match: Equivalent, A: side(a.Run), B: side(b.Run), Instances: []Finding{}}
	inA, inB := byTrial(a.Run), byTrial(b.Run)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(inA)), maps.Keys(inB))
	slices.SortFunc(keys, func(x, y key) int { return cmp.Or(cmp.Compare(x.id, y.id), cmp.Compare(x.attempt, y.attempt)) })
	for _, k := range slices.Compact(keys) {
		x, y := inA[k], inB[k]
		if x.state == unpatched && y.state == unpatched {
			continue
		}
		f := examine(k, x, y)
		if x.state == done && y.state == done {
			if err := f.addTests(a.Store, x.Statuses, b.Store, y.Statuses); err != nil {
				return nil, fmt.Errorf("compare %s: %w", k.id, err)
			}
			r.Logs.count(x.Observation, y.Observation)
		}
		if f.Change != Same {
			r.Match = Different
		}
		r.Instances = append(r.Instances, f)
	}
	switch da, db := r.A.ResultsDigest, r.B.ResultsDigest; {
	case len(r.Instances) == 0:
		r.Match = Different
	case da != nil && db != nil && *da == *db:
		r.Match = Identical
	}
	return r, nil
}

type key struct {
	id      string
	attempt int
}

// state is how much a run has of an instance, from least to most.
type state int

const (
	absent    state = iota
	unpatched       // it counts in the score, and had no patch or was not captured
	pending
	done
)

// entry has a Result if it is done.
type entry struct {
	state state
	*manifests.Result
}

func byTrial(run *manifests.Run) map[key]entry {
	entries := make(map[key]entry, len(run.Scope))
	for _, id := range run.Scope {
		entries[key{id, 1}] = entry{state: unpatched}
	}
	for _, t := range run.Pending {
		entries[key{t.InstanceID, t.Attempt}] = entry{state: pending}
	}
	for i := range run.Results {
		res := &run.Results[i]
		entries[key{res.InstanceID, res.Attempt}] = entry{done, res}
	}
	return entries
}

func side(run *manifests.Run) Side {
	s := Side{Instances: len(run.Scope)}
	if d, err := run.ResultsDigest(); err != nil {
		s.NoDigest = err.Error()
	} else {
		s.ResultsDigest = &d
	}
	for i := range run.Results {
		if res := &run.Results[i]; res.Outcome == manifests.Resolved && res.Attempt == 1 {
			s.Resolved++
		}
	}
	return s
}

func (l *Logs) count(a, b manifests.Observation) {
	if a.Log.IsZero() || b.Log.IsZero() {
		return
	}
	l.Compared++
	if a.Log == b.Log {
		l.Equal++
	}
	if !a.MaskedLog.IsZero() && a.MaskedLog == b.MaskedLog {
		l.MaskedEqual++
	}
}
