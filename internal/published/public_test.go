package published_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reprise/internal/published"
	"reprise/internal/testenv"
	"reprise/manifests"
	"reprise/replay"
	"reprise/store"
	"reprise/verify"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// load imports the one path under the public runs that matches a pattern.
func load(t *testing.T, pattern, dataset string) (verify.Record, *published.Report, error) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(testenv.Data(t, "runs"), pattern))
	if err != nil || len(paths) != 1 {
		t.Fatalf("%s matches %q: %v", pattern, paths, err)
	}
	if dataset != "" {
		dataset = testenv.Data(t, "datasets", dataset)
	}
	source, err := published.Open(paths[0])
	if err != nil {
		return verify.Record{}, nil, err
	}
	defer source.Close()
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	report, err := source.Import(t.Context(), s, published.Options{Dataset: dataset})
	if err != nil {
		return verify.Record{}, nil, err
	}
	run, err := replay.Load(s, report.Name)
	return verify.Record{Store: s, Run: run, Name: report.Name}, report, err
}

// gist gives the counts of an import, or why it was refused.
func gist(t *testing.T, pattern, dataset string) string {
	record, report, err := load(t, pattern, dataset)
	if err != nil {
		return err.Error()
	}
	score := replay.Tally(record.Run, new(manifests.Suite))
	text := fmt.Sprintf("of %d:", score.Full.Instances)
	for _, outcome := range manifests.Outcomes() {
		if n := score.Outcomes[outcome]; n > 0 {
			text += fmt.Sprintf(" %d %s", n, outcome)
		}
	}
	if r := report.Regrade; r != nil {
		text += fmt.Sprintf("; logs %d %d %d %d", r.Agreed, len(r.Disagreed), r.Graded, len(r.NotGraded))
	}
	return text + "."
}

func TestEveryPublicFolderImportsOrIsRefused(t *testing.T) {
	want := map[string]string{
		"broken":                 "holds 4 runs",
		"deepseek-lite":          "of 31: 19 resolved 12 unresolved.",
		"deepseek-lite-dev-pair": "holds 2 runs",
		"devstral-verified":      "holds 2 runs",
		"flat-verified":          "has test logs and no verdicts",
		"go-swesmith":            "holds no run",
		"gold-sympy":             "of 1: 1 resolved.",
		"gpt5mini-pair":          "holds 2 runs",
		"java-spotbugs":          "is not the official harness's report",
		"legacy-2024":            "holds 3 runs",
		"multilingual-reports":   "holds 10 runs",
		"same-patch-flip":        "holds 2 runs",
	}
	folders, err := os.ReadDir(testenv.Data(t, "runs"))
	must(t, err)
	for _, f := range folders {
		if got := gist(t, f.Name(), ""); want[f.Name()] == "" || !strings.Contains(got, want[f.Name()]) {
			t.Errorf("%s: got %q, want %q", f.Name(), got, want[f.Name()])
		}
	}
}

// The four counts of logs are those that agreed, disagreed, had no verdict, and could not be graded.
func TestPublicRunsAgreeWithTheirLogs(t *testing.T) {
	const verified, lite, dev = "v5-verified/test.parquet", "v5-lite/test.parquet", "v5-lite/dev.parquet"
	const custom = "custom-10/final_10_instances_with_f2p_p2p.jsonl"
	for _, c := range [][3]string{
		{"broken/logs/*/*aider*groupA*", "", "its summary has, so import"},
		{"broken/*aider*groupA*.json", "", "of 101: 5 resolved 78 unresolved 15 empty_patch 3 not_run."},
		{"broken/logs/*/*aider*groupB*", verified, "of 3: 1 unresolved 1 not_run 1 timeout; logs 2 0 0 0."},
		{"broken/logs/*/*groupC50*", dev, "of 2: 2 unresolved; logs 0 0 0 2."},
		{"broken/logs/*/*swe_agent*", "", "of 1: 1 timeout."},
		{"deepseek-lite", "classic-jsonl/swebench_lite_origin.jsonl", "of 31: 19 resolved 12 unresolved; logs 31 0 0 0."},
		{"deepseek-lite-dev-pair/logs/*/*_eval", dev, "of 19: 8 resolved 2 regressed 9 unresolved; logs 19 0 0 0."},
		{"deepseek-lite-dev-pair/logs/*/*_dev", dev, "of 19: 6 resolved 1 regressed 12 unresolved; logs 19 0 0 0."},
		{"devstral-verified/*groupA*.json", verified, "of 101: 52 resolved 42 unresolved 7 empty_patch; logs 15 0 0 0."},
		{"devstral-verified/*groupB*.json", verified, "of 101: 37 resolved 3 regressed 53 unresolved 8 empty_patch; logs 10 0 0 0."},
		{"flat-verified", verified, "of 31: 16 resolved 1 regressed 12 unresolved 2 not_run; logs 0 0 31 0."},
		{"gpt5mini-pair/logs/*/my_*", verified, "of 19: 7 resolved 1 regressed 11 unresolved; logs 19 0 0 0."},
		{"gpt5mini-pair/gpt-5-mini.results.json", verified, "of 20: 10 resolved 3 regressed 7 unresolved; logs 19 0 0 0."},
		{"gpt5mini-pair/final_results.json", "", "of 20: 10 resolved 9 unresolved 1 empty_patch."},
		{"legacy-2024/*/*sweagent*", lite, "of 299: 54 resolved 230 unresolved; logs 0 0 0 4."},
		{"legacy-2024/*/*golden", lite, "from an older harness"},
		{"multilingual-reports/*/*001*/eval/gold.*", "", "of 10: 9 resolved 1 unresolved."},
		{"multilingual-reports/*/*/apache__lucene-13170/eval/fvk.report.json", "", "of 1: 1 "},
		{"same-patch-flip/logs/*/*baseline*", custom, "of 10: 3 resolved 1 regressed 6 unresolved; logs 10 0 0 0."},
		{"same-patch-flip/logs/*/*trae*", custom, "of 10: 3 resolved 7 unresolved; logs 10 0 0 0."},
	} {
		t.Run(c[0], func(t *testing.T) {
			t.Parallel()
			if got := gist(t, c[0], c[1]); !strings.Contains(got, c[2]) {
				t.Errorf("got %q, want %q", got, c[2])
			}
		})
	}
}

func compare(t *testing.T, patternA, patternB string) *verify.Report {
	a, _, err := load(t, patternA, "")
	must(t, err)
	b, _, err := load(t, patternB, "")
	must(t, err)
	report, err := verify.Compare(a, b)
	must(t, err)
	return report
}

func TestTheSamePatchFlipsForTheNetwork(t *testing.T) {
	r := compare(t, "same-patch-flip/logs/*/*baseline*", "same-patch-flip/logs/*/*trae*")
	f := r.Instances[slices.IndexFunc(r.Instances, func(f verify.Finding) bool { return f.InstanceID == "psf__requests-6628" })]
	moved := []verify.Moved{{Test: "tests/test_requests.py::TestTimeout::test_total_timeout_connect[timeout0]", From: manifests.Failed, To: manifests.Passed}}
	if f.Change != verify.Gained || f.Cause != verify.Infrastructure || f.BlamesPatch() || !slices.Equal(f.Tests, moved) ||
		!strings.Contains(f.Evidence, "Network is unreachable") {
		t.Errorf("got %+v", f)
	}
}

func TestOtherPatchesGainFourAndLoseTwo(t *testing.T) {
	r := compare(t, "gpt5mini-pair/logs/*/my_evaluation_run", "gpt5mini-pair/logs/*/results")
	if r.Score.Gained != 4 || r.Score.Lost != 2 || !r.Regression() {
		t.Errorf("got %+v, and a regression: %v", r.Score, r.Regression())
	}
}
