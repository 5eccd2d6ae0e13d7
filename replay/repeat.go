package replay

import (
	"maps"
	"slices"

	"reprise/manifests"
	"reprise/store"
)

// Unsteady is an instance whose attempts disagree.
type Unsteady struct {
	InstanceID string `json:"instance_id"`
	// Outcomes counts the attempts with each outcome, and Tests those with each status, for the tests that have several.
	Outcomes map[manifests.Outcome]int               `json:"outcomes"`
	Tests    map[string]map[manifests.TestStatus]int `json:"tests"`
}

// Disagreements lists the instances whose attempts differ in outcome or in a test's status.
// It passes over each infra_error.
func Disagreements(s *store.Store, run *manifests.Run) ([]Unsteady, error) {
	attempts := map[string][]*manifests.Result{}
	for i := range run.Results {
		if res := &run.Results[i]; res.Outcome != manifests.InfraError {
			attempts[res.InstanceID] = append(attempts[res.InstanceID], res)
		}
	}
	all := []Unsteady{}
	for _, id := range slices.Sorted(maps.Keys(attempts)) {
		first := attempts[id][0]
		if !slices.ContainsFunc(attempts[id], func(r *manifests.Result) bool { return r.Outcome != first.Outcome || r.Statuses != first.Statuses }) {
			continue
		}
		u := Unsteady{id, map[manifests.Outcome]int{}, map[string]map[manifests.TestStatus]int{}}
		for _, res := range attempts[id] {
			if err := u.count(s, res); err != nil {
				return nil, err
			}
		}
		maps.DeleteFunc(u.Tests, func(_ string, counts map[manifests.TestStatus]int) bool { return len(counts) < 2 })
		all = append(all, u)
	}
	return all, nil
}

func (u *Unsteady) count(s *store.Store, res *manifests.Result) error {
	if u.Outcomes[res.Outcome]++; res.Statuses.IsZero() {
		return nil
	}
	var statuses manifests.Statuses
	err := s.Load(res.Statuses, &statuses)
	for id, status := range statuses.Tests {
		if u.Tests[id] == nil {
			u.Tests[id] = map[manifests.TestStatus]int{}
		}
		u.Tests[id][status]++
	}
	return err
}
