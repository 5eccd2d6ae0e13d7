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
	// Instances has a finding for each instance of either run, in order of id.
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
		f := examine(k, inA[k], inB[k])
		if inA[k] != nil && inB[k] != nil {
			if err := f.addTests(a.Store, inA[k].Statuses, b.Store, inB[k].Statuses); err != nil {
				return nil, fmt.Errorf("compare %s: %w", k.id, err)
			}
		}
		if f.Change != Same {
			r.Match = Different
		}
		r.Logs.count(inA[k], inB[k])
		r.Instances = append(r.Instances, f)
	}
	switch da, db := r.A.ResultsDigest, r.B.ResultsDigest; {
	case len(keys) == 0:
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

// byTrial indexes a run's results. A pending trial is there, as nil.
func byTrial(run *manifests.Run) map[key]*manifests.Result {
	results := make(map[key]*manifests.Result, len(run.Results))
	for _, t := range run.Pending {
		results[key{t.InstanceID, t.Attempt}] = nil
	}
	for i := range run.Results {
		res := &run.Results[i]
		results[key{res.InstanceID, res.Attempt}] = res
	}
	return results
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

func (l *Logs) count(a, b *manifests.Result) {
	if a == nil || b == nil || a.Observation.Log.IsZero() || b.Observation.Log.IsZero() {
		return
	}
	l.Compared++
	if a.Observation.Log == b.Observation.Log {
		l.Equal++
	}
	if masked := a.Observation.MaskedLog; !masked.IsZero() && masked == b.Observation.MaskedLog {
		l.MaskedEqual++
	}
}
