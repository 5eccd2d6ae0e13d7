package replay_test

import (
	"slices"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/replay"
)

func TestAShardOfDerivedPatchesNeedsOnlyItsOwn(t *testing.T) {
	s := suitetest.Store(t)
	var suite manifests.Suite
	ids := []string{"a", "b", "c", "d"}
	for _, id := range ids {
		suite.Instances = append(suite.Instances, manifests.Instance{ID: id, Inputs: manifests.Inputs{}})
	}
	d, err := s.Save(&suite)
	suitetest.Must(t, err)
	for _, part := range []manifests.Shard{{Index: 1, Count: 2}, {Index: 2, Count: 2}, {Index: 4, Count: 5}, {Index: 5, Count: 5}} {
		var own []replay.Prediction
		for _, id := range part.Of(ids) {
			own = append(own, replay.Prediction{InstanceID: id, Patch: []byte(id)})
		}
		plan, err := replay.Plan(s, d, replay.Derived(manifests.Source{Name: "rule"}, own), replay.Choices{Shard: part})
		if err != nil {
			t.Errorf("%s: %v", part, err)
		} else if !slices.Equal(plan.Scope, part.Of(ids)) || len(plan.Pending) != len(own) {
			t.Errorf("%s was given %v, counts %v, and runs %d", part, part.Of(ids), plan.Scope, len(plan.Pending))
		}
	}
}
