package verify_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reprise/manifests"
	"reprise/store"
	"reprise/verify"
)

// told is an imported result. Its tests are a list such as "a=PASSED b=FAILED".
type told struct {
	log, tests, patch string
	outcome           manifests.Outcome
	flags             []string
}

func (x told) record(t *testing.T, s *store.Store) verify.Record {
	must := func(d manifests.Digest, err error) manifests.Digest {
		if err != nil {
			t.Fatal(err)
		}
		return d
	}
	res := manifests.Result{Trial: manifests.Trial{InstanceID: "x", Attempt: 1, Inputs: manifests.Inputs{}}, Outcome: x.outcome}
	if res.Observation.Flags = x.flags; x.patch != "?" {
		res.Inputs[manifests.InputPatch] = manifests.Sum([]byte(x.patch))
	}
	if x.log != "" {
		res.Observation.Log = must(s.Put([]byte(x.log)))
	}
	statuses := manifests.Statuses{Tests: map[string]manifests.TestStatus{}}
	for pair := range strings.FieldsSeq(x.tests) {
		id, status, _ := strings.Cut(pair, "=")
		statuses.Tests["t.py::"+id] = manifests.TestStatus(status)
		res.Statuses = must(s.Save(&statuses))
	}
	return verify.Record{Store: s, Run: &manifests.Run{Origin: "folder", Scope: []string{"x"}, Results: []manifests.Result{res}}}
}

func TestClues(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	const (
		refused  = "___ a ___\nE   OSError: [Errno 111] Connection refused\n"
		noTox    = "/eval.sh: line 3: tox: command not found\n"
		old      = "platform linux -- Python 3.9.1, pytest-7.0.0\n"
		newer    = "platform linux -- Python 3.9.1, pytest-8.0.0\n"
		allNewer = "platform linux -- Python 3.9.2, pytest-8.0.0\n"
		offline  = "ERROR: Could not install packages due to an OSError: Network is unreachable\n"
	)
	for name, c := range map[string]struct {
		pass, fail told
		// want is the summary of the cause, and whether the patch is blamed.
		want, evidence string
		suspect        string
	}{
		"network":            {fail: told{log: refused + newer}, want: "infrastructure false", evidence: "Connection refused", suspect: "pytest"},
		"network, in part":   {fail: told{log: refused + newer, tests: "a=FAILED b=FAILED"}, want: "undetermined false", evidence: "1 of the 2 tests"},
		"network, elsewhere": {fail: told{log: refused, tests: "a=PASSED b=FAILED"}, want: "undetermined false"},
		"offline pip":        {fail: told{log: offline + old}, want: "undetermined false"},
		"command":            {fail: told{log: noTox}, want: "environment: tox found -> not found (command) false", evidence: "line 3"},
		"command, in both":   {pass: told{log: noTox}, fail: told{log: noTox}, want: "undetermined false"},
		"one version":        {fail: told{log: newer}, want: "environment: pytest 7.0.0 -> 8.0.0 (logged) false", evidence: "pytest is 7.0.0 in A"},
		"two versions":       {fail: told{log: allNewer}, want: "environment false", suspect: "python"},
		"lists":              {fail: told{tests: "a=PASSED c=FAILED"}, want: "tests: test lists false", evidence: "t.py::c"},
		"lists, no matter":   {fail: told{tests: "a=FAILED c=PASSED"}, want: "undetermined false"},
		"another patch":      {fail: told{log: refused, patch: "2"}, want: "undetermined true", evidence: "Connection refused"},
		"unknown patch":      {fail: told{log: newer, patch: "?"}, want: "undetermined true", suspect: "pytest"},
		"timeout":            {fail: told{log: newer, outcome: manifests.Timeout}, want: "undetermined false", suspect: "pytest"},
		"false record":       {pass: told{flags: []string{manifests.LogDisagrees}}, fail: told{log: newer}, want: "undetermined false", evidence: "its own log"},
	} {
		t.Run(name, func(t *testing.T) {
			c.pass.outcome, c.pass.tests, c.pass.log = manifests.Resolved, "a=PASSED b=PASSED", c.pass.log+old
			if c.fail.outcome == "" {
				c.fail.outcome = manifests.Unresolved
			}
			if c.fail.tests == "" {
				c.fail.tests = "a=FAILED b=PASSED"
			}
			pass, fail := c.pass.record(t, s), c.fail.record(t, s)
			r, err := verify.Compare(pass, fail)
			if err != nil {
				t.Fatal(err)
			}
			f := r.Instances[0]
			if got := fmt.Sprint(f.Summary(), " ", r.Regression()); got != c.want || f.Basis != verify.Inferred || !strings.Contains(f.Evidence, c.evidence) {
				t.Errorf("got %q, %s: %s", got, f.Basis, f.Evidence)
			}
			suspected := slices.ContainsFunc(f.Suspects, func(d verify.Difference) bool { return d.Name == c.suspect })
			listed := slices.ContainsFunc(r.Drift, func(d verify.Drift) bool { return d.Name == c.suspect })
			if c.suspect != "" && (!suspected || !listed) {
				t.Errorf("%s is not in both %v and %v", c.suspect, f.Suspects, r.Drift)
			}
			if back, err := verify.Compare(fail, pass); err != nil || back.Instances[0].Cause != f.Cause {
				t.Errorf("the other way round: %+v, %v", back, err)
			}
		})
	}
}
