package replay_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/replay"
)

// A scheduler ends a job by signalling each of its processes, so the tests may die before reprise hears of it.
func TestTestsThatAreTerminatedJustBeforeUsGiveNoVerdict(t *testing.T) {
	s, entry := suitetest.Captured(t)
	var suite manifests.Suite
	var tests manifests.Tests
	must(t, s.Load(entry.Manifest, &suite))
	inputs := suite.Find("leap-year").Inputs
	must(t, s.Load(inputs[manifests.InputTests], &tests))
	tests.Command = ": >/terminated; kill -TERM $$"
	var err error
	inputs[manifests.InputTests], err = s.Save(&tests)
	must(t, err)
	changed, err := s.Save(&suite)
	must(t, err)
	plan, err := replay.Plan(s, changed, replay.Gold(), replay.Choices{IDs: []string{"leap-year"}})
	must(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if found, _ := filepath.Glob(filepath.Join(s.LocalDir(), "scratch/*/*/*/terminated")); len(found) > 0 {
				time.Sleep(50 * time.Millisecond)
				cancel()
			}
		}
	}()
	run, err := replay.Execute(ctx, s, plan, replay.Options{Name: "run"})
	if !errors.Is(err, context.Canceled) || len(run.Results) > 0 {
		t.Fatalf("got %+v, %v", run, err)
	}

	// If nothing else ends, the signal was the tests' own.
	run, err = replay.Execute(t.Context(), s, plan, replay.Options{Name: "run"})
	must(t, err)
	if res := run.Results[0]; res.Outcome != manifests.NotRun {
		t.Errorf("got %s: %s", res.Outcome, res.Observation.Detail)
	}
}
