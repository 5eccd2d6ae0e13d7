package report

import (
	"errors"
	"os"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
)

func TestWhatIsCompared(t *testing.T) {
	imported := func(r *manifests.Result) { r.Inputs = manifests.Inputs{} }
	untouched := func(r *manifests.Result) { r.Inputs[manifests.InputPatch] = manifests.NoPatch() }
	const ok = manifests.Resolved
	for name, c := range map[string]struct {
		a, b       side
		patch, log string // the status, the note and the text
	}{
		"equal": {passing(""), passing(""), "equal Both runs have the same patch.", "equal The test logs are equal"},
		"different": {passing("+a\n"), failing("+b\n"), "different From A's patch to B's. @@ -1,1 +1,1 @@\n-+a\n++b\n",
			"+FAILED tests/test_app.py::test_client - AttributeError: <Client at <address>>\n"},
		"noise": {side{outcome: ok, patch: "pid=1\n", log: "pid=1\n"}, side{outcome: ok, patch: "pid=2\n", log: "pid=2\n"},
			"-pid=1\n+pid=2\n", "noise The test logs differ only in noise"},
		"apply failed": {side{outcome: ok, log: "tests\n", applyLog: "clean\n"}, side{outcome: manifests.ApplyFailed, applyLog: "reject\n"},
			"equal", "different B has no test log. The logs of applying the patch are shown with their noise masked. @@ -1,1 +1,1 @@\n-clean\n+reject\n"},
		"one log of each kind": {side{outcome: ok, log: "tests\n"}, side{outcome: manifests.ApplyFailed, applyLog: "reject\n"}, "equal", "-tests\n+reject\n"},
		"no patch":             {side{outcome: ok, edit: untouched}, passing(""), "different A has no patch. @@ -0,0 +1,1 @@\n++fix\n", "unknown A has no log."},
		"never a patch":        {side{outcome: ok, edit: untouched}, side{outcome: ok, edit: untouched}, "equal Neither run has a patch.", "unknown Neither run has a log."},
		"imported": {side{outcome: ok, log: "Ran 1 test in 0.1s\n", edit: imported}, side{outcome: ok, log: "Ran 1 test in 0.2s\n", edit: imported},
			"unknown Neither run has a record of its patch.", "noise"},
		"no result": {passing(""), side{}, "unknown B has no result.", "unknown B has no result."},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.add("x", c.a, c.b)
			all, err := w.compare("x").Diffs(t.Context())
			suitetest.Must(t, err)
			for d, want := range map[*Diff]string{&all[0].Patch: c.patch, &all[0].Log: c.log} {
				contains(t, d.Status+" "+d.Note+" "+d.Text, want)
			}
		})
	}
}

func TestChangedVerdictsGetTheBudget(t *testing.T) {
	r := mixed(t).compare()
	all, err := r.Diffs(t.Context())
	suitetest.Must(t, err)
	if got := strings.Join(first(all, 99, func(d Diffs) string { return d.InstanceID }), " "); got != "broken unclear drifted slow fixed flaky" {
		t.Errorf("got %s", got)
	}
	const plenty = 1 << 20
	for _, b := range []budget{{20, plenty, plenty, plenty}, {plenty, 300, plenty, plenty}, {plenty, plenty, 100, plenty}} {
		all, err := r.diffs(t.Context(), r.byInterest(), b)
		suitetest.Must(t, err)
		if kept, left := all[0].Log, all[1].Log; kept.Text == "" || kept.Cut || left.Text != "" || !left.Cut || left.Status != unknown {
			t.Errorf("with %+v, got %+v and then %+v", b, kept, left)
		}
	}
}

func TestADamagedLogIsNotShown(t *testing.T) {
	r := mixed(t).compare()
	suitetest.Must(t, os.Remove(r.B.Store.ObjectsDir()+store.ObjectPath(manifests.Sum([]byte(failing("").log)))))
	_, err := r.HTML(t.Context())
	if _, damaged := errors.AsType[*store.DamageError](err); !damaged || !strings.Contains(err.Error(), "broken") {
		t.Errorf("got %v", err)
	}
}
