package replay_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/replay"
)

var must = suitetest.Must

func TestCancellingKeepsWhatIsDone(t *testing.T) {
	s, suite := suitetest.Captured(t)
	plan, err := replay.Plan(s, suite.Manifest, replay.Gold(), replay.Choices{})
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	run, err := replay.Execute(ctx, s, plan, replay.Options{Name: "run", Workers: 1, Progress: func(e replay.Event) {
		if e.Result != nil {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || len(run.Results) != 1 || len(run.Pending) != 1 {
		t.Fatalf("got %+v, %v", run, err)
	}

	// Even with Force, the same command resumes a run that is unfinished.
	var started []string
	run, err = replay.Execute(t.Context(), s, plan, replay.Options{Name: "run", Force: true, Progress: func(e replay.Event) {
		if e.Result == nil && e.InstanceID != "" {
			started = append(started, e.InstanceID)
		}
	}})
	must(t, err)
	if _, err := run.ResultsDigest(); err != nil || !slices.Equal(started, []string{"short-months"}) || len(plan.Pending) != 2 {
		t.Errorf("started %v: %v", started, err)
	}
}

func TestAnEndlessLogIsThePatchsFault(t *testing.T) {
	s, suite := suitetest.Captured(t)
	patch := "--- a/calendar.sh\n+++ b/calendar.sh\n@@ -1,2 +1,3 @@\n+while :; do echo PASSED common_1900; done\n # is_leap YEAR prints yes or no.\n is_leap() {\n"
	patches := replay.Predictions(manifests.Source{}, []replay.Prediction{{InstanceID: "leap-year", Patch: []byte(patch)}})
	plan, err := replay.Plan(s, suite.Manifest, patches, replay.Choices{Settings: manifests.Settings{LogBytes: 5000}})
	must(t, err)
	run, err := replay.Execute(t.Context(), s, plan, replay.Options{Name: "run"})
	must(t, err)
	res := run.Results[0]
	log, err := s.Bytes(res.Observation.Log)
	must(t, err)
	if res.Outcome != manifests.Unresolved || !slices.Equal(res.Observation.Flags, []string{"log_limit"}) || len(log) != 5000 {
		t.Errorf("got %+v, with a log of %d bytes", res, len(log))
	}
}

func TestRulesOfAnotherRevisionAreRefused(t *testing.T) {
	s, suite := suitetest.Captured(t)
	for kind, doc := range map[manifests.InputKind]manifests.Document{
		manifests.InputGrader:   &manifests.Grader{Name: "strict-1", Revision: 99},
		manifests.InputSettings: &manifests.Settings{Level: manifests.Isolated, Revision: 99, TimeoutSeconds: 1, CPUs: 1, LogBytes: 1},
	} {
		recorded, err := replay.Plan(s, suite.Manifest, replay.Gold(), replay.Choices{})
		must(t, err)
		recorded.Pending[0].Inputs[kind], err = s.Save(doc)
		must(t, err)
		plan, err := replay.PlanAgain(s, recorded, manifests.Digest{}, replay.Choices{})
		if err == nil {
			_, err = replay.Execute(t.Context(), s, plan, replay.Options{Name: "run"})
		}
		if err == nil || !strings.Contains(err.Error(), "recorded at revision 99") {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestAPatchOverTheLimitIsRefused(t *testing.T) {
	s, suite := suitetest.Captured(t)
	huge := []replay.Prediction{{InstanceID: "leap-year", Patch: make([]byte, manifests.MaxPatchSize+1)}}
	if _, err := replay.Plan(s, suite.Manifest, replay.Predictions(manifests.Source{}, huge), replay.Choices{}); err == nil || !strings.Contains(err.Error(), "over the limit") {
		t.Errorf("got %v", err)
	}
}

func TestAnEmptyPatchNeedsNoEvictedFiles(t *testing.T) {
	s, entry := suitetest.Captured(t)
	var suite manifests.Suite
	must(t, s.Load(entry.Manifest, &suite))
	suite.Find("leap-year").Evicted = true
	evicted, err := s.Save(&suite)
	must(t, err)
	plan, err := replay.Plan(s, evicted, replay.Predictions(manifests.Source{}, []replay.Prediction{{InstanceID: "leap-year"}}), replay.Choices{})
	must(t, err)
	run, err := replay.Execute(t.Context(), s, plan, replay.Options{Name: "run"})
	must(t, err)
	if res := run.Results[0]; res.Outcome != manifests.EmptyPatch {
		t.Errorf("got %s: %s", res.Outcome, res.Observation.Detail)
	}
}
