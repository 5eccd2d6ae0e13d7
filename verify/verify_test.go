package verify_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"reprise/manifests"
	"reprise/verify"
)

const (
	patch       = manifests.InputPatch
	environment = manifests.InputEnvironment
)

var kinds = []manifests.InputKind{environment, manifests.InputTests, patch, manifests.InputGrader, manifests.InputSettings}

// result has the usual inputs, but for those named. A name with a "?" is unknown.
func result(id string, outcome manifests.Outcome, changed ...manifests.InputKind) manifests.Result {
	inputs := manifests.Inputs{}
	for _, kind := range kinds {
		inputs[kind] = manifests.Sum([]byte(kind))
	}
	for _, kind := range changed {
		if kind[0] == '?' {
			delete(inputs, kind[1:])
		} else {
			inputs[kind] = manifests.Sum([]byte("another " + kind))
		}
	}
	return manifests.Result{Trial: manifests.Trial{InstanceID: id, Attempt: 1, Inputs: inputs}, Outcome: outcome}
}

func compare(t *testing.T, a, b *manifests.Run) *verify.Report {
	t.Helper()
	report, err := verify.Compare(verify.Record{Run: a}, verify.Record{Run: b})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func run(results ...manifests.Result) *manifests.Run { return &manifests.Run{Results: results} }

func TestFindings(t *testing.T) {
	const resolved, unresolved = manifests.Resolved, manifests.Unresolved
	for _, c := range []struct {
		a, b manifests.Result
		want string // match, change, cause, regression
	}{
		{result("x", resolved), result("x", resolved), "identical same  false"},
		{result("x", resolved), result("x", resolved, patch), "equivalent same  false"},
		{result("x", unresolved), result("x", manifests.Timeout), "equivalent same  false"},
		{result("x", resolved), result("x", unresolved, patch), "different lost patch true"},
		{result("x", resolved), result("x", manifests.Timeout, patch), "different lost patch true"},
		{result("x", unresolved), result("x", resolved, patch), "different gained patch false"},
		{result("x", resolved), result("x", unresolved, environment), "different lost environment false"},
		{result("x", resolved), result("x", unresolved, environment, patch), "different lost undetermined true"},
		{result("x", resolved), result("x", unresolved), "different lost flaky false"},
		{result("x", resolved), result("x", manifests.Timeout), "different lost infrastructure false"},
		{result("x", resolved), result("x", manifests.InfraError, patch), "different lost infrastructure false"},
		// Unknown is not equal.
		{result("x", manifests.InfraError), result("x", manifests.InfraError), "different unknown infrastructure false"},
		{result("x", unresolved), result("x", manifests.InfraError), "different unknown infrastructure false"},
		{result("x", resolved, "?environment"), result("x", resolved, "?environment"), "equivalent same  false"},
		{result("x", resolved, "?environment"), result("x", unresolved, "?environment"), "different lost undetermined false"},
		{result("x", resolved, "?patch"), result("x", unresolved, "?patch"), "different lost undetermined true"},
		{result("x", resolved), result("y", resolved), "different only_a  false"},
	} {
		r := compare(t, run(c.a), run(c.b))
		if got := fmt.Sprintf("%s %s %s %v", r.Match, r.Instances[0].Change, r.Instances[0].Cause, r.Regression()); got != c.want {
			t.Errorf("%s and %s, with %v differing: got %q, want %q", c.a.Outcome, c.b.Outcome, r.Instances[0].Inputs, got, c.want)
		}
	}
}

func TestALimitOnOneSide(t *testing.T) {
	for _, c := range []struct {
		passing, failing string
		outcome          manifests.Outcome
		want             string
	}{
		{"near_time_limit", "", manifests.Timeout, "infrastructure: every input is equal, and one side went over a limit that the other came close to"},
		{"near_disk_limit", "disk_limit", manifests.Unresolved, "infrastructure: every input is equal, and one side went over a limit that the other came close to"},
		{"near_disk_limit", "memory_limit", manifests.OutOfMemory, "infrastructure: every input is equal, and one side went over a limit"},
		{"near_memory_limit", "near_memory_limit", manifests.Unresolved, "flaky: every input is equal"},
	} {
		a, b := result("x", manifests.Resolved), result("x", c.outcome)
		a.Observation.Flags, b.Observation.Flags = []string{c.passing}, []string{c.failing}
		if f := compare(t, run(a), run(b)).Instances[0]; string(f.Cause)+": "+f.Evidence != c.want {
			t.Errorf("%+v: got %s: %s", c, f.Cause, f.Evidence)
		}
	}
}

func TestAnotherDenominatorIsAnotherResult(t *testing.T) {
	half, whole := run(result("a", manifests.Resolved)), run(result("a", manifests.Resolved))
	half.Scope, whole.Scope = []string{"a", "b"}, []string{"a"}
	if r := compare(t, half, whole); r.Match != verify.Different || r.Instances[1].Change != verify.OnlyA || *r.A.ResultsDigest == *r.B.ResultsDigest {
		t.Errorf("got %+v", r)
	}
	if r := compare(t, half, half); r.Match != verify.Identical || len(r.Instances) != 1 {
		t.Errorf("got %+v", r)
	}
}

func TestAPendingTrialIsUnknown(t *testing.T) {
	res := result("a", manifests.Resolved)
	if r := compare(t, run(res), &manifests.Run{Pending: []manifests.Trial{res.Trial}}); r.Match != verify.Different || r.Instances[0].Change != verify.Unknown {
		t.Errorf("got %+v", r)
	}
}

func TestEmptyRunsDoNotMatch(t *testing.T) {
	if r := compare(t, run(), run()); r.Match != verify.Different || r.A.ResultsDigest != nil {
		t.Errorf("got %+v", r)
	}
}

func TestLogsAreCountedAndNotMatched(t *testing.T) {
	with := func(id, log, masked string) manifests.Result {
		r := result(id, manifests.Resolved)
		r.Observation.Log, r.Observation.MaskedLog = manifests.Sum([]byte(log)), manifests.Sum([]byte(masked))
		return r
	}
	none := result("d", manifests.EmptyPatch)
	r := compare(t, run(with("a", "1", "m"), with("b", "2", "m"), with("c", "3", "m"), none), run(with("a", "1", "m"), with("b", "4", "m"), with("c", "5", "n"), none))
	if r.Match != verify.Identical || r.Logs != (verify.Logs{Compared: 3, Equal: 1, MaskedEqual: 2}) {
		t.Errorf("got %s and %+v", r.Match, r.Logs)
	}
}

func TestIdenticalMeansEqualAndWhole(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	outcomes := []manifests.Outcome{manifests.Resolved, manifests.Resolved, manifests.Unresolved, manifests.InfraError}
	random := func() (r *manifests.Run, whole bool) {
		r, whole = run(), true
		for _, id := range []string{"a", "b"}[:1+rng.IntN(2)] {
			changed := [][]manifests.InputKind{nil, nil, {patch}, {"?grader"}}[rng.IntN(4)]
			res := result(id, outcomes[rng.IntN(len(outcomes))], changed...)
			if rng.IntN(8) == 0 {
				r.Pending = append(r.Pending, res.Trial)
			} else {
				r.Results = append(r.Results, res)
			}
			whole = whole && r.Pending == nil && res.Outcome != manifests.InfraError && len(res.Inputs) == len(kinds)
		}
		return r, whole
	}
	identical := 0
	for range 3000 {
		a, whole := random()
		b, _ := random()
		got := compare(t, a, b).Match == verify.Identical
		if got != (whole && reflect.DeepEqual(a, b)) {
			t.Fatalf("identical is %v for\n%+v\n%+v", got, a, b)
		} else if got {
			identical++
		}
	}
	if identical == 0 {
		t.Error("no pair was identical")
	}
}
