package manifests

import (
	"errors"
	"fmt"
	"slices"
)

// Run is a suite's results for one set of patches.
type Run struct {
	Header
	// Suite is the Suite document. An imported run has none.
	Suite Digest `json:"suite,omitzero"`
	// Origin is set on a run that reprise did not execute, to the layout that it was imported from.
	Origin string `json:"origin,omitempty"`
	// Scope is the full denominator: the sorted ids of the instances that were
	// asked for, with a prediction or without.
	Scope []string `json:"scope"`
	// Denominator says in words where an imported run's Scope came from.
	Denominator string `json:"denominator,omitempty" utf8:"replace"`
	// Results are sorted by instance id and attempt.
	Results []Result `json:"results"`
	// Pending are the trials that have no result yet or, in an imported run, no verdict.
	Pending []Trial `json:"pending,omitempty"`

	Patches Source `json:"patches" utf8:"replace"`
	// Models are the names that the predictions gave.
	Models []string `json:"models,omitempty" utf8:"replace"`
	// Ignored are the ids of predictions for instances that the suite lacks.
	Ignored []string `json:"ignored,omitempty" utf8:"replace"`
}

// ResultsDigest identifies the run by its results and its denominator, so two
// scores never share one. The error says why a run has none: it is imported,
// empty or unfinished, or holds an infra_error or an unknown input.
func (r *Run) ResultsDigest() (Digest, error) {
	if r.Origin != "" {
		return Digest{}, errors.New("the run was imported, so its environments, tests, graders and settings are unknown")
	}
	if len(r.Pending) > 0 {
		return Digest{}, fmt.Errorf("the run is unfinished, with %d of %d results", len(r.Results), len(r.Results)+len(r.Pending))
	}
	if len(r.Results) == 0 {
		return Digest{}, errors.New("the run is empty")
	}
	digests := make([]string, len(r.Results))
	for i := range r.Results {
		res := &r.Results[i]
		if res.Outcome == InfraError {
			return Digest{}, fmt.Errorf("%s ended in an infra_error", res.InstanceID)
		}
		if !slices.Contains(Outcomes(), res.Outcome) {
			return Digest{}, fmt.Errorf("the outcome of %s is unknown", res.InstanceID)
		}
		if unknown := res.Inputs.Unknown(); len(unknown) > 0 {
			return Digest{}, fmt.Errorf("the %s of %s is unknown", unknown[0], res.InstanceID)
		}
		digests[i] = res.Digest().String()
	}
	slices.Sort(digests)
	return identify("results-1", map[string][]string{"results": digests, "scope": slices.Sorted(slices.Values(r.Scope))}), nil
}

// Trials lists what the run has done and has yet to do.
func (r *Run) Trials() []Trial {
	trials := make([]Trial, 0, len(r.Results)+len(r.Pending))
	for i := range r.Results {
		trials = append(trials, r.Results[i].Trial)
	}
	return append(trials, r.Pending...)
}

func (*Run) format() Format { return FormatRun }

// Refs implements Document.
func (r *Run) Refs() []Ref {
	out := refs(FormatSuite, r.Suite)
	for i := range r.Results {
		out = append(out, r.Results[i].Refs()...)
	}
	for _, t := range r.Pending {
		out = append(out, t.Inputs.refs()...)
	}
	return out
}
