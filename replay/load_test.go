package replay_test

import (
	"os"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/replay"
	"reprise/store"
)

func TestATrialWhoseRolloutIsLostStaysPending(t *testing.T) {
	s, must := suitetest.Store(t), suitetest.Must
	run := &manifests.Run{Scope: []string{"kept", "lost"}}
	for _, id := range run.Scope {
		run.Pending = append(run.Pending, manifests.Trial{InstanceID: id, Attempt: 1, Inputs: manifests.Inputs{}})
		run.Rollouts = append(run.Rollouts, manifests.RolloutRef{InstanceID: id, Attempt: 1})
	}
	claim, err := s.Claim("run")
	must(t, err)
	defer claim.Release()
	must(t, claim.Publish(run))
	for _, trial := range run.Pending {
		must(t, claim.Append(manifests.FormatRollout, &manifests.Rollout{Trial: trial, Ending: manifests.Exited}))
		must(t, claim.Append(manifests.FormatResult, &manifests.Result{Trial: trial, Outcome: manifests.Resolved}))
	}
	journal, err := s.Journal("run")
	must(t, err)
	must(t, os.Remove(s.ObjectsDir()+store.ObjectPath(journal[2].Digest)))

	run, err = replay.Load(s, "run")
	must(t, err)
	if len(run.Results) != 1 || run.Results[0].InstanceID != "kept" || len(run.Pending) != 1 || run.Rollouts[0].Rollout != journal[0].Digest {
		t.Errorf("got %+v", run)
	}
}
