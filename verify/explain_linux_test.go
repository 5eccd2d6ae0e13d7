package verify_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
	"reprise/verify"
)

// gist is a finding in one line: each reason with its culprits, then the basis, flags and suspects.
func gist(f verify.Finding) string {
	names := func(all []verify.Difference) string {
		var words []string
		for _, d := range all {
			if d.Input == environment {
				words = append(words, d.Name)
			} else {
				words = append(words, string(d.Input))
			}
		}
		return strings.Join(words, "+")
	}
	var words []string
	for _, r := range append([]verify.Reason{f.Reason}, f.Also...) {
		words = append(words, fmt.Sprintf("%s(%s)", r.Cause, names(r.Culprits)))
		if len(r.Needs) > 0 {
			words = append(words, "needs("+names(r.Needs)+")")
		}
	}
	words = append(append(words, string(f.Basis)), f.Flags...)
	if len(f.Suspects) > 0 {
		words = append(words, "suspects("+names(f.Suspects)+")")
	}
	return strings.Join(words, " ")
}

// chatter goes over the log limit of a plant with other settings.
const chatter = `{ i=0; while [ $i -lt 99 ]; do i=$((i+1)); echo a line that is rather long; done; false; }`

func fixedPlants() []plant {
	return []plant{
		{patch: true, fails: "patched", want: "patch(patch) proven"},
		{patch: true, fails: "! patched", gained: true, want: "patch(patch) proven"},
		{tests: true, fails: "retested", want: "tests(tests) proven"},
		{grader: true, want: "grader(grader) proven"},
		{settings: true, fails: chatter, want: "settings(settings) proven"},

		// One input of several.
		{packages: 6, patch: true, tests: true, fails: "patched", want: "patch(patch) proven"},
		{packages: 6, patch: true, tests: true, settings: true, fails: "retested", want: "tests(tests) proven"},
		{packages: 6, patch: true, grader: true, want: "grader(grader) proven"},
		{packages: 6, patch: true, settings: true, fails: chatter, want: "settings(settings) proven"},
		{patch: true, tests: true, fails: "patched || retested", want: "patch(patch) tests(tests) proven"},
		{patch: true, tests: true, fails: "patched && retested", want: "interaction(patch+tests) proven"},
		{packages: 6, patch: true, tests: true, fails: "patched && retested && new p4", want: "interaction(patch+tests+p4) proven"},
		{packages: 6, settings: true, fails: "new p2 && " + chatter, want: "interaction(settings+p2) proven"},
		{packages: 6, patch: true, fails: "! { patched && new p3; }", gained: true, want: "interaction(patch+p3) proven"},
		// The new tests need a new package, and B has it.
		{packages: 6, tests: true, fails: "{ retested && ! new p0; } || new p5", want: "environment(p5) proven"},

		// Outside packages.
		{packages: rich, fails: "has /etc/app/d2/f17", want: "environment(/etc/app/d2/f17) proven"},
		{packages: rich, fails: "has /etc/app/d0/f3 && has /etc/app/d1/f28", want: "environment(/etc/app/d0/f3+/etc/app/d1/f28) proven"},
		{packages: rich, fails: "(for f in /etc/app/d1/*; do has $f || exit; done)", want: "environment(/etc/app/d1) proven"},
		{packages: rich, fails: "has vendored && new p1", want: "environment(p1+/repo/vendored) proven"},
		{packages: rich, fails: "[ ! -x /opt/tool ]", want: "environment(/opt/tool) proven"},
		{packages: rich, fails: "[ $MODE = 2 ]", want: "environment(MODE) proven"},
		{packages: rich, fails: "new added", want: "environment(added) proven"},
		{packages: rich, fails: "! new removed", want: "environment(removed) proven"},

		// What must move together.
		{packages: rich, fails: "new python", crashes: "new python && [ ! -e /lib/python2.7/site-packages/extension ]", want: "environment(python) proven"},
		{packages: 6, fails: "new p1", crashes: "new p1 && ! new p4", want: "environment(p1) needs(p4) proven"},
		{packages: 6, fails: "new p1", crashes: "new p4 && ! new p1", want: "environment(p1) proven suspects(p4)"},
		{packages: 6, fails: "new p1", crashes: "{ new p1 && ! new p4; } || { new p4 && ! new p1; }", want: "environment(p1+p4) proven"},
		{packages: 6, fails: "new p5", spoils: "new p0 && ! new p3", want: "environment(p5) proven"},
		{packages: 6, crashes: "new p5 || { new p0 && ! new p3; } || { new p3 && ! new p0; }", want: "environment(p5) proven"},
		{packages: 6, crashes: "{ new p5 && echo ImportError: five; } || { new p0 && ! new p5 && echo ImportError: zero; }", want: "environment(p5) proven suspects(p0)"},
		// One crash hides another.
		{packages: 6, patch: true, crashes: "{ new p1 && echo ImportError: one; } || { patched && new p4 && echo ImportError: four; }", want: "environment(p1) proven suspects(patch)"},
		{packages: 6, gained: true, crashes: "{ ! new p1 && echo ImportError: one; } || { ! new p4 && echo ImportError: four; }", want: "environment(p1+p4) proven"},

		// No input at all.
		{fails: "toss", want: "flaky() inferred"},
		{fails: "toss", gained: true, want: "flaky() inferred"},
		{tests: true, fails: "drawn a", forge: manifests.Unresolved, want: "flaky() inferred suspects(tests)"},
		{packages: 20, spoils: "drawn 3", forge: manifests.Regressed, want: "flaky() inferred suspects(environment)"},
		// It looks steady until the last replay of the confirmation.
		{patch: true, fails: "patched && ! drawn 2", want: "flaky() inferred suspects(patch)"},
		{forge: manifests.Timeout, want: "infrastructure() inferred not_reproduced"},
		{forge: manifests.InfraError, patch: true, want: "infrastructure() inferred"},
		{forge: manifests.InfraError, patch: true, fails: "patched", want: "patch(patch) proven"},
		{forge: manifests.Unresolved, packages: 6, want: "undetermined() inferred not_reproduced"},
		{forge: manifests.Resolved, gained: true, patch: true, fails: "true", want: "undetermined() inferred not_reproduced"},
	}
}

func randomPlants(rng *rand.Rand) (plants []plant) {
	for _, n := range []int{1, 6, 20, 64} {
		x := fmt.Sprint("p", rng.IntN(n))
		plants = append(plants,
			plant{packages: n, fails: "new " + x, want: "environment(" + x + ") proven"},
			plant{packages: n, patch: true, fails: "patched", spoils: "new " + x, want: "patch(patch) environment(" + x + ") proven"})
		x = fmt.Sprint("p", rng.IntN(n))
		plants = append(plants, plant{packages: n, patch: true, tests: true, settings: true, gained: true, fails: "! new " + x, want: "environment(" + x + ") proven"})
	}
	for _, n := range []int{6, 20} {
		order := rng.Perm(n)
		pair := []string{fmt.Sprint("p", order[0]), fmt.Sprint("p", order[1])}
		slices.Sort(pair)
		x, y := pair[0], pair[1]
		plants = append(plants,
			plant{packages: n, fails: "new " + x + " && new " + y, want: "environment(" + x + "+" + y + ") proven"},
			plant{packages: n, fails: "new " + x + " || new " + y, want: "environment(" + x + ") environment(" + y + ") proven"},
			plant{packages: n, patch: true, fails: "patched && new " + x, want: "interaction(patch+" + x + ") proven"})
	}
	return plants
}

func explain(t *testing.T, a, b verify.Record, opts verify.Options) *verify.Report {
	t.Helper()
	report, err := verify.Explain(t.Context(), a, b, opts)
	suitetest.Must(t, err)
	return report
}

func TestEveryPlantedCauseIsFound(t *testing.T) {
	t.Parallel()
	plants := append(fixedPlants(), randomPlants(rand.New(rand.NewPCG(5, 6)))...)
	if len(plants) < 50 {
		t.Fatalf("only %d plants", len(plants))
	}
	a, b := grow(t, plants)
	report := explain(t, a, b, verify.Options{})
	for i, f := range report.Instances {
		p := plants[i]
		// Causes in one input come in the order that they were found in, which other instances affect.
		if f.Cause == "environment" && len(f.Also) == 1 && f.Also[0].Culprits[0].Name < f.Culprits[0].Name {
			f.Reason, f.Also = f.Also[0], []verify.Reason{f.Reason}
		}
		if got := gist(f); got != p.want {
			t.Errorf("%+v\ngot %s: %s", p, got, f.Evidence)
		}
		if blamed := strings.Contains(p.want, "patch"); f.BlamesPatch() != blamed {
			t.Errorf("%+v: the patch is blamed: %v", p, !blamed)
		}
		lone := f.Cause == "environment" && len(f.Culprits) == 1 && len(f.Also) == 0 && p.crashes+p.spoils == "" && p.packages != rich && !strings.Contains(p.fails, "retested")
		if limit := 2*math.Log2(float64(p.packages)) + 8; lone && float64(f.Replays.Search) > limit {
			t.Errorf("%+v: %d replays to find one package, over %.1f", p, f.Replays.Search, limit)
		} else if lone {
			t.Logf("one package of %d: %d replays, of at most %.1f", p.packages, f.Replays.Search, limit)
		}
	}
	net := 0
	for _, part := range report.Score.Parts {
		net += part.Net
	}
	if net != report.B.Resolved-report.A.Resolved || net != report.Score.Change {
		t.Errorf("the parts add up to %d: %+v", net, report.Score)
	}
	t.Logf("%d plants", len(plants))
}

func TestAFlakyTestClearsOnlyAPatchThatDoesNoWorse(t *testing.T) {
	t.Parallel()
	even := plant{patch: true, fails: "toss"}
	worse := plant{patch: true, fails: "if patched; then toss || toss || toss; else toss && toss && toss; fi"}
	a, b := grow(t, []plant{even, even, even, worse, worse})
	cleared := 0
	for _, f := range explain(t, a, b, verify.Options{}).Instances {
		if f.Cause != verify.Flaky {
			continue // five loaded tosses may agree
		}
		// With 15 replays a side, Fisher's test passes any gap of 7 and none under 4.
		x, y := f.Experiments[0], f.Experiments[1]
		mixed := x.Resolved%15 != 0 && y.Resolved%15 != 0
		if gap := x.Resolved - y.Resolved; x.Replays+y.Replays != 30 || f.BlamesPatch() && mixed && gap < 4 || !f.BlamesPatch() && (gap >= 7 || !mixed) {
			t.Errorf("%s: %s", gist(f), f.Evidence)
		} else if !f.BlamesPatch() {
			cleared++
		}
	}
	if cleared == 0 {
		t.Error("no patch was cleared")
	}
}

func TestOneCulpritCostsOneSearch(t *testing.T) {
	t.Parallel()
	a, b := grow(t, slices.Repeat([]plant{{packages: 64, fails: "new p63"}}, 5))
	var costs []int
	for _, f := range explain(t, a, b, verify.Options{Workers: 4}).Instances {
		if costs = append(costs, f.Replays.Search); gist(f) != "environment(p63) proven" {
			t.Errorf("got %s", gist(f))
		}
	}
	// The others try the culprit, and then all but the culprit.
	if slices.Sort(costs); costs[3] != 2 || costs[4] < 7 {
		t.Errorf("the searches cost %v", costs)
	}
}

func TestABudgetNarrowsAndTheSameCallResumes(t *testing.T) {
	t.Parallel()
	a, b := grow(t, []plant{{packages: 20, patch: true, fails: "new p17"}})
	suspects, calls := 99, 0
	for ; ; calls++ {
		f := explain(t, a, b, verify.Options{Budget: verify.Budget{Replays: 3}}).Instances[0]
		if len(f.Flags) == 0 {
			if want := (f.Replays.Total()+2)/3 - 1; gist(f) != "environment(p17) proven" || calls != want || suspects != 1 {
				t.Errorf("after %d calls, of %d, and %d suspects: %s", calls, want, suspects, gist(f))
			}
			break
		}
		if f.Basis != verify.Inferred || len(f.Culprits) > 0 || f.Flags[0] != verify.OutOfBudget || calls > 20 {
			t.Fatalf("got %s", gist(f))
		}
		if f.Cause == "environment" {
			if len(f.Suspects) > suspects || !strings.Contains(gist(f), "p17") {
				t.Fatalf("after %d suspects: %s", suspects, gist(f))
			}
			suspects = len(f.Suspects)
		}
		if !f.BlamesPatch() && !strings.Contains(f.Evidence, "confirming") {
			t.Fatalf("the patch was cleared too soon: %s", gist(f))
		}
	}
	// A complete explanation is no cache.
	if f := explain(t, a, b, verify.Options{Budget: verify.Budget{Replays: 3}}).Instances[0]; f.Basis == verify.Proven {
		t.Errorf("got %s from 3 replays", gist(f))
	}
}

func TestAnInterruptedExplanationResumes(t *testing.T) {
	t.Parallel()
	a, b := grow(t, []plant{{patch: true, fails: "patched"}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := verify.Explain(ctx, a, b, verify.Options{Progress: func(e verify.Event) {
		if e.Stage == "confirming" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	if f := explain(t, a, b, verify.Options{Budget: verify.Budget{Replays: 4}}).Instances[0]; gist(f) != "patch(patch) proven" {
		t.Errorf("got %s", gist(f))
	}
}

func TestAnExplanationResumesWithoutAReplayThatWasLost(t *testing.T) {
	t.Parallel()
	a, b := grow(t, []plant{{patch: true, fails: "patched"}})
	explain(t, a, b, verify.Options{Budget: verify.Budget{Replays: 1}})
	journals, _ := filepath.Glob(filepath.Join(a.Store.Dir(), "journals", "explain-*"))
	if len(journals) != 1 {
		t.Fatalf("got the journals %q", journals)
	}
	refs, err := a.Store.Journal(filepath.Base(journals[0]))
	suitetest.Must(t, err)
	suitetest.Must(t, os.Remove(a.Store.ObjectsDir()+store.ObjectPath(refs[0].Digest)))
	if f := explain(t, a, b, verify.Options{}).Instances[0]; gist(f) != "patch(patch) proven" {
		t.Errorf("got %s", gist(f))
	}
}
