package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
	"reprise/verify"
)

// hostile tries to leave each format. Every piece of it that could act holds "pwned".
const hostile = "</script></style><img src=pwned.png onerror='window.pwned=1'><script>window.pwned=1</script><!-- ]]> " +
	"` `` | \\| @pwned #1 [pwned](pwned.html) www.pwned.test :smile: \u202egnp.exe \x1b]0;pwned\a \x00\ufffe"

// hostileTail is how the end of it must look.
const hostileTail = `\u202egnp.exe \x1b]0;pwned\a \x00\ufffe`

// side is one run's record of an instance. A run has no result for the zero value.
type side struct {
	outcome              manifests.Outcome
	patch, log, applyLog string
	// upgraded gives it the newer environment.
	upgraded bool
	tests    map[string]manifests.TestStatus
	edit     func(*manifests.Result)
}

// world stores pairs of results, with no sandbox.
type world struct {
	t      *testing.T
	store  *store.Store
	batch  *store.Batch
	runs   [2]manifests.Run
	suites [2]manifests.Suite
	inputs manifests.Inputs
	envs   map[bool]manifests.Digest
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, store: suitetest.Store(t), envs: map[bool]manifests.Digest{}}
	w.batch = w.store.NewBatch()
	t.Cleanup(w.batch.Discard)
	w.inputs = manifests.Inputs{
		manifests.InputTests:    w.save(&manifests.Tests{Parser: "parse_log_pytest"}),
		manifests.InputGrader:   w.save(&manifests.Grader{Name: "swebench-5"}),
		manifests.InputSettings: w.save(&manifests.Settings{}),
	}
	some := manifests.Sum(nil)
	path := manifests.StorePath{NarHash: some, Listing: some}
	for i, upgraded := range []bool{false, true} {
		env := &manifests.Environment{Digest: some, Root: path}
		for _, p := range [][3]string{
			{"2.3.7", "3.1.3", "werkzeug"}, {"1.6.2", "1.9.0", "blinker"}, {"8.1.3", "8.1.8", "click"}, {"2.1.2", "2.2.0", "itsdangerous"},
			{"3.1.2", "3.1.6", "jinja2"}, {"2.1.2", "3.0.2", "markupsafe"}, {"23.0", "25.0", "packaging"}, {"1.0.0", "1.6.0", "pluggy"},
		} {
			owner := manifests.Owner{Kind: manifests.Pip, Name: p[2], Version: p[i]}
			env.Parts = append(env.Parts, manifests.Part{Owner: owner, StorePath: path, Attributes: some})
		}
		w.envs[upgraded] = w.save(env)
	}
	return w
}

func (w *world) save(doc manifests.Document) manifests.Digest {
	d, _, err := w.batch.Save(doc)
	suitetest.Must(w.t, err)
	return d
}

func (w *world) put(text string) (d manifests.Digest) {
	if text != "" {
		var err error
		d, _, err = w.batch.Put(strings.NewReader(text))
		suitetest.Must(w.t, err)
	}
	return d
}

func (w *world) add(id string, a, b side) {
	for i, s := range []side{a, b} {
		run := &w.runs[i]
		if run.Scope = append(run.Scope, id); s.outcome == "" {
			continue
		}
		inputs := maps.Clone(w.inputs)
		inputs[manifests.InputPatch], inputs[manifests.InputEnvironment] = w.put(cmp.Or(s.patch, "+fix\n")), w.envs[s.upgraded]
		res := manifests.Result{Trial: manifests.Trial{InstanceID: id, Attempt: 1, Inputs: inputs}, Outcome: s.outcome}
		res.Observation.Log, res.Observation.ApplyLog = w.put(s.log), w.put(s.applyLog)
		if s.tests != nil {
			res.Statuses = w.save(&manifests.Statuses{Tests: s.tests})
		}
		some := manifests.Sum(nil)
		path := manifests.StorePath{NarHash: some, Listing: some}
		w.suites[i].Instances = append(w.suites[i].Instances, manifests.Instance{
			ID: id, Inputs: maps.Clone(inputs), Environment: w.envs[s.upgraded], Statement: some, TestsPath: path, GoldPath: path,
			Image: manifests.Image{Digest: some, Config: some},
		})
		if s.edit != nil {
			s.edit(&res)
		}
		run.Results = append(run.Results, res)
	}
}

// compare finds what verify would, with werkzeug then proven wherever the environment is the cause.
func (w *world) compare(only ...string) *Runs {
	var records [2]verify.Record
	for i, name := range []string{"january", "june"} {
		slices.SortFunc(w.suites[i].Instances, func(a, b manifests.Instance) int { return strings.Compare(a.ID, b.ID) })
		w.runs[i].Suite = w.save(&w.suites[i])
		if records[i] = (verify.Record{Store: w.store, Run: &w.runs[i], Name: name}); len(only) > 0 {
			records[i] = records[i].Only(only)
		}
	}
	suitetest.Must(w.t, w.batch.Commit())
	found, err := verify.Compare(records[0], records[1])
	suitetest.Must(w.t, err)
	for i := range found.Instances {
		if f := &found.Instances[i]; f.Cause == verify.Cause(manifests.InputEnvironment) {
			f.Culprits = []verify.Difference{{Input: manifests.InputEnvironment, Kind: "pip", Name: "werkzeug", From: "2.3.7", To: "3.1.3"}}
			f.Basis, f.Evidence = verify.Proven, "in fresh replays, A with B's werkzeug resolved 0 of 5, and B with A's werkzeug resolved 5 of 5"
			f.Experiments = []verify.Experiment{{Inputs: "A with B's werkzeug", Replays: 5}, {Inputs: "B with A's werkzeug", Replays: 5, Resolved: 5}}
			f.Replays = verify.Replays{Repeat: 6, Search: 7, Confirm: 10}
		}
	}
	return &Runs{Report: found, A: records[0], B: records[1], Only: only}
}

func passing(patch string) side {
	return side{
		outcome: manifests.Resolved, patch: patch, tests: map[string]manifests.TestStatus{"tests/test_app.py::test_client": manifests.Passed},
		log: "collected 1 item\n\nPASSED tests/test_app.py::test_client\n=== 1 passed in 0.31s ===\n",
	}
}

func failing(patch string) side {
	return side{
		outcome: manifests.Unresolved, patch: patch, tests: map[string]manifests.TestStatus{"tests/test_app.py::test_client": manifests.Failed},
		log: "collected 1 item\n\nFAILED tests/test_app.py::test_client - AttributeError: <Client at 0x7f3a2c1d4e50>\n=== 1 failed in 0.52s ===\n",
	}
}

func upgraded(s side) side {
	s.upgraded = true
	return s
}

// mixed has an instance of each kind, named for it.
func mixed(t *testing.T) *world {
	w := newWorld(t)
	w.add("drifted", passing(""), upgraded(failing("")))
	w.add("fixed", failing("+wrong\n"), passing("+right\n"))
	w.add("broken", passing("+right\n"), failing("+wrong\n"))
	w.add("unclear", passing("+right\n"), upgraded(failing("+wrong\n")))
	w.add("flaky", failing(""), passing(""))
	w.add("slow", passing(""), side{outcome: manifests.Timeout})
	w.add("dropped", passing(""), side{})
	w.add("skipped", side{}, side{})
	w.add("steady", passing(""), passing(""))
	w.add("stirred", failing(""), side{outcome: manifests.Regressed})
	return w
}

// poisoned has hostile text wherever a record or an experiment can put it.
func poisoned(t *testing.T) *Runs {
	w := newWorld(t)
	bad := failing("+" + hostile + "\xff\r\n```\n")
	bad.log += "\x1b[31mred\x1b[0m " + hostile + "\xff\n"
	bad.tests[hostile] = hostile
	bad.edit = func(r *manifests.Result) { r.Observation.Detail, r.Observation.Flags = hostile, []string{hostile} }
	w.add("poisoned", passing(""), bad)
	r := w.compare()
	text := hostile + "\xff\n\n# pwned\n```"
	d := verify.Difference{Input: manifests.InputEnvironment, Kind: "pip", Name: text, From: text, To: text, Location: text}
	f := &r.Report.Instances[0]
	f.InstanceID, f.Evidence, f.Command, f.Culprits, f.Suspects = text, text, text, append(f.Culprits, d), []verify.Difference{d}
	f.Also, f.Experiments = []verify.Reason{f.Reason}, []verify.Experiment{{Inputs: text}}
	r.Report.Drift = []verify.Drift{{Difference: d, Instances: []string{text}}}
	r.Report.A.Name, r.Report.B.NoDigest, r.Report.B.ResultsDigest, r.Only = text, text, nil, []string{text}
	return r
}

// fullSize is that of SWE-bench's test split.
const fullSize = 2294

// large has fullSize instances. One in every few changes its verdict, with a long log.
func large(t *testing.T, every int) *Runs {
	w := newWorld(t)
	long := failing("")
	for i := range 200 {
		long.log += fmt.Sprintf("  File \"/testbed/src/app/module_%d.py\", line %d, in handle_request\n", i, 7*i)
	}
	for i := range fullSize {
		id := fmt.Sprintf("%s-%d", []string{"django__django", "pallets__flask", "sympy__sympy", "psf__requests"}[i%4], 10000+i)
		switch kind := i / every % 10; {
		case i%every != 0 && i%5 < 2:
			w.add(id, passing(""), passing(""))
		case i%every != 0:
			w.add(id, failing("+wrong\n"), failing("+worse\n"))
		case kind < 3:
			w.add(id, passing(""), upgraded(long))
		case kind < 8:
			w.add(id, long, passing("+right\n"))
		case kind < 9:
			w.add(id, passing(""), long)
		default:
			w.add(id, passing("+right\n"), upgraded(long))
		}
	}
	return w.compare()
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%.6000s", part, text)
		}
	}
}
