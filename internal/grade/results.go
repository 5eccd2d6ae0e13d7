package grade

import (
	"strings"

	"reprise/manifests"
)

// results maps test ids to statuses, and keeps the order in which the ids first
// appeared, since that decides what a cut id stands for.
type results struct {
	position map[string]int
	list     []result
}

type result struct {
	id     string
	status manifests.TestStatus
}

func (r *results) set(id string, status manifests.TestStatus) {
	if i, ok := r.position[id]; ok {
		r.list[i].status = status
		return
	}
	if r.position == nil {
		r.position = map[string]int{}
	}
	r.position[id] = len(r.list)
	r.list = append(r.list, result{id, status})
}

func (r *results) empty() bool { return len(r.list) == 0 }

func (r *results) anyFailure() bool {
	for _, res := range r.list {
		if isFailure(res.status) {
			return true
		}
	}
	return false
}

// exact returns the status of the test with just this id.
func (r *results) exact(id string) manifests.TestStatus {
	if i, ok := r.position[id]; ok {
		return r.list[i].status
	}
	return manifests.Missing
}

// lenient is like exact, but allows for the datasets' ids that were cut inside
// their brackets. Such an id stands for the first test that it is a prefix of,
// provided that all of those pass or none does.
func (r *results) lenient(id string) manifests.TestStatus {
	status := r.exact(id)
	if status != manifests.Missing || strings.Count(id, "[") <= strings.Count(id, "]") {
		return status
	}
	for _, res := range r.list {
		switch {
		case !strings.HasPrefix(res.id, id):
		case status == manifests.Missing:
			status = res.status
		case isPass(status) != isPass(res.status):
			return manifests.Missing
		}
	}
	return status
}

func isPass(s manifests.TestStatus) bool { return s == manifests.Passed || s == manifests.XFail }

func isFailure(s manifests.TestStatus) bool { return s == manifests.Failed || s == manifests.Errored }
