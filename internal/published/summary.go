package published

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"reprise/manifests"
)

// summary is a file with verdicts for a whole run.
type summary struct {
	// claims has nil for an instance that counts, and had no prediction.
	claims map[string]*claim
	// rest is the verdict on a patch that the file does not list, if it implies one.
	rest *claim
	// partial means that the file leaves out the instances that were not resolved.
	partial bool
	// total is the denominator that the file states, or 0.
	total int
}

// idList is a key of a summary, and what it says of the instances that it lists.
type idList struct {
	key   string
	claim *claim
}

// officialLists are those of the harness's <model>.<run_id>.json. They share no id.
// Its submitted_ids are not here, since they may go beyond the dataset.
var officialLists = []idList{
	{"resolved_ids", &claim{outcome: manifests.Resolved, applied: true}},
	{"unresolved_ids", &claim{outcome: manifests.Unresolved, applied: true}},
	{"empty_patch_ids", &claim{outcome: manifests.EmptyPatch}},
	{"error_ids", &claim{outcome: manifests.Unresolved, failed: true, detail: "the summary counts it as an error, and does not say which"}},
	{"incomplete_ids", nil},
}

// leaderboardLists are those of a submission's results.json, in both its forms. The first to have an id counts.
var leaderboardLists = []idList{
	{"resolved", &claim{outcome: manifests.Resolved, applied: true}},
	{"no_apply", &claim{outcome: manifests.ApplyFailed}},
	{"test_timeout", &claim{outcome: manifests.Timeout, applied: true}},
	{"no_logs", &claim{outcome: manifests.Unresolved, failed: true, detail: "the results count it as having no logs"}},
	{"applied", &claim{outcome: manifests.Unresolved, applied: true}},
	{"generated", &claim{outcome: manifests.Unresolved}},
	{"no_generation", nil},
}

func (o object) isOfficialSummary() bool    { return o.isA("resolved_ids", '[') }
func (o object) isLeaderboardSummary() bool { return o.isA("resolved", '[') }

func (f *folder) isSummary(name string) bool {
	o, _ := f.readObject(name)
	return o.isOfficialSummary() || o.isLeaderboardSummary()
}

// readSummary reads a summary of either kind, or a report of any number of instances.
func (f *folder) readSummary(name string) (*summary, error) {
	o, err := f.readObject(name)
	if err != nil {
		return nil, err
	}
	s := &summary{claims: map[string]*claim{}}
	switch {
	case o.isOfficialSummary():
		s.partial = !o.isA("unresolved_ids", '[')
		err = cmp.Or(o.get("total_instances", &s.total, "a whole number"), s.addLists(o, officialLists, true))
	case o.isLeaderboardSummary():
		s.rest, s.partial = &claim{outcome: manifests.Unresolved}, !o.isA("generated", '[')
		err = s.addLists(o, leaderboardLists, false)
	default:
		err = s.addReports(o)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.show(name), err)
	}
	return s, nil
}

func (s *summary) addLists(o object, lists []idList, disjoint bool) error {
	listedIn := map[string]string{}
	for _, list := range lists {
		var ids []string
		if err := o.get(list.key, &ids, "a list of instance ids"); err != nil {
			return err
		}
		for _, id := range ids {
			if err := manifests.CheckInstanceID(id); err != nil {
				return fmt.Errorf("%s: %w", list.key, err)
			}
			if other := listedIn[id]; other == "" {
				s.claims[id], listedIn[id] = list.claim, list.key
			} else if disjoint && other != list.key {
				return fmt.Errorf("%s is in both %s and %s", id, other, list.key)
			}
		}
	}
	return nil
}

func (s *summary) addReports(o object) (err error) {
	for _, id := range slices.Sorted(maps.Keys(o)) {
		if !o.isA(id, '{') || manifests.CheckInstanceID(id) != nil {
			return fmt.Errorf("it is neither a report nor a run summary; its keys are %s", o.keys())
		}
		if s.claims[id], err = reportEntry(o, id); err != nil {
			return err
		}
	}
	return nil
}
