package verify

import (
	"slices"

	"reprise/manifests"
)

// causeFor counts what an instance downloads as part of its environment.
func causeFor(kind manifests.InputKind) Cause {
	if kind == manifests.InputNetwork {
		kind = manifests.InputEnvironment
	}
	return Cause(kind)
}

// starved reports whether a mix of two recordings lacked a download that neither
// whole one did, as when an index is from one side and the file that it names is not.
func (q *inquiry) starved(res *manifests.Result) bool {
	var usual []string
	for _, side := range q.tried[:2] {
		if side.side.Inputs[manifests.InputNetwork] == res.Inputs[manifests.InputNetwork] {
			return false
		}
		for _, whole := range side.results {
			usual = append(usual, whole.Observation.Unrecorded...)
		}
	}
	return slices.ContainsFunc(res.Observation.Unrecorded, func(request string) bool { return !slices.Contains(usual, request) })
}
