package verify_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"reprise/capture"
	"reprise/internal/hostimage"
	"reprise/internal/rootfs"
	"reprise/internal/suitetest"
	"reprise/internal/testenv"
	"reprise/internal/trial"
	"reprise/manifests"
	"reprise/replay"
	"reprise/store"
	"reprise/verify"
)

// plant is an instance whose tests fail under conditions of our choosing. Those are
// shell, and can ask `new PACKAGE`, `patched`, `retested`, `toss` (which no seed fixes) and
// `drawn DIGIT`. The first five seeds draw c, 3, a, a and 2.
type plant struct {
	// packages is how many differ between the two images. With 0, B has A's image.
	packages int
	// The target test fails if fails holds, and another test if spoils does. If crashes
	// holds, no test runs, and it may say why on stderr.
	fails, spoils, crashes string
	// B has another patch, test command, grader or log limit.
	patch, tests, grader, settings bool
	// gained has A fail and B pass.
	gained bool
	// forge, if set, is written into B's record in place of what happened.
	forge manifests.Outcome
	// want is the gist of the finding.
	want string
}

// rich is the number of packages in the pair of images that also differ in all other ways.
const rich = 9

const library = `
new() { for f in /lib/python*/site-packages/$1/version; do [ -e $f ] && read v <$f && [ $v = 2 ] && return; done; return 1; }
has() { read v <$1 && [ $v = 2 ]; }
patched() { read v <state; [ $v = b ]; }
retested() { [ -n "$RETESTED" ]; }
toss() { read v </proc/sys/kernel/random/uuid; case $v in [0-7]*) return; esac; return 1; }
drawn() { read v </proc/sys/kernel/random/boot_id; case $v in $1*) return; esac; return 1; }
report() { if eval "$2"; then echo "FAILED $1"; else echo "PASSED $1"; fi; }
`

func addPackage(files hostimage.Files, python, name string, version int) {
	site, info := "/lib/python"+python+"/site-packages/", fmt.Sprintf("%s-%d.dist-info/", name, version)
	for path, text := range map[string]string{
		name + "/version": fmt.Sprintln(version),
		info + "METADATA": fmt.Sprintf("Name: %s\nVersion: %d\n", name, version),
		info + "RECORD":   name + "/version,,\n",
	} {
		files[site+path] = hostimage.File{Data: []byte(text), Mode: 0o644}
	}
}

// writeImage makes version 1 or 2 of an image with n packages.
func writeImage(t *testing.T, dir string, n, version int) string {
	name := fmt.Sprintf("image-%d-%d", n, version)
	if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
		return name
	}
	files, config := hostimage.Files{"/repo/lib.sh": {Data: []byte(library), Mode: 0o644}, "/repo/state": {Data: []byte("bug\n"), Mode: 0o644}}, v1.Config{}
	suitetest.Must(t, files.AddProgram("/bin/sh", "/bin/sh"))
	for i := range n {
		addPackage(files, "3.9", fmt.Sprint("p", i), version)
	}
	if n == rich {
		for i := range 30 {
			files[fmt.Sprintf("/etc/app/d%d/f%d", i%3, i)] = hostimage.File{Data: fmt.Appendln(nil, version), Mode: 0o644}
		}
		files["/repo/vendored"] = hostimage.File{Data: fmt.Appendln(nil, version), Mode: 0o644}
		files["/opt/tool"] = hostimage.File{Mode: []os.FileMode{1: 0o755, 2: 0o644}[version]}
		config.Env = []string{fmt.Sprint("MODE=", version), fmt.Sprint("OTHER=", version)}
		addPackage(files, "3.9", []string{1: "removed", 2: "added"}[version], 2)
		python := []string{1: "2.6", 2: "2.7"}[version]
		addPackage(files, python, "python", version)
		addPackage(files, python, "extension", 7)
	}
	suitetest.Must(t, files.WriteLayout(filepath.Join(dir, name), config))
	return name
}

func setState(to string) string {
	return "--- a/state\n+++ b/state\n@@ -1 +1 @@\n-bug\n+" + to + "\n"
}

func (p plant) row(t *testing.T, dir, id string, isB bool) map[string]any {
	row := map[string]any{
		"id": id, "fail_to_pass": []string{"target"}, "pass_to_pass": []string{"other"}, "gold_patch": setState("a"), "grader": trial.Strict1,
		"image": "oci:" + writeImage(t, dir, p.packages, 1),
		"command": fmt.Sprintf(". ./lib.sh; if %s; then exit 1; fi; report target '%s'; report other '%s'",
			cmp.Or(p.crashes, "false"), cmp.Or(p.fails, "false"), cmp.Or(p.spoils, "false")),
	}
	if isB && p.packages > 0 {
		row["image"] = "oci:" + writeImage(t, dir, p.packages, 2)
	}
	if isB && p.patch {
		row["gold_patch"] = setState("b")
	}
	if isB && p.tests {
		row["command"] = "RETESTED=1; " + row["command"].(string)
	}
	if isB && p.grader { // it needs git, which the image lacks
		row["grader"] = trial.SWEBench5
	}
	return row
}

func plantID(i int) string { return fmt.Sprintf("plant-%02d", i) }

// grow captures and replays both sides of each plant, until the flaky ones have changed their verdicts.
func grow(t *testing.T, plants []plant) (a, b verify.Record) {
	t.Helper()
	suitetest.NeedSandbox(t, rootfs.Copy)
	if err := trial.CanTrace(); err != nil {
		testenv.Lacks(t, "needs the level seeded: %v", err)
	}
	s, dir := suitetest.Store(t), suitetest.Dir(t)
	var records [2]verify.Record
	for side, name := range []string{"a", "b"} {
		var rows []map[string]any
		for i, p := range plants {
			rows = append(rows, p.row(t, dir, plantID(i), side == 1))
		}
		data, err := json.Marshal(map[string]any{"version": 1, "repository": "/repo", "parser": "pytest", "instances": rows})
		file := filepath.Join(dir, name+".yaml")
		suitetest.Must(t, cmp.Or(err, os.WriteFile(file, data, 0o644)))
		_, err = capture.Suite(t.Context(), s, file, capture.Options{Name: "suite-" + name, NoValidate: true})
		suitetest.Must(t, err)
		records[side] = verify.Record{Store: s, Name: name, Run: record(t, s, name, plants)}
	}
	return records[0], records[1]
}

func record(t *testing.T, s *store.Store, name string, plants []plant) *manifests.Run {
	suite, err := s.Lookup("suite-" + name)
	suitetest.Must(t, err)
	run, err := replay.Plan(s, suite.Manifest, replay.Gold(), replay.Choices{})
	suitetest.Must(t, err)
	tight, err := trial.SaveSettings(s, manifests.Settings{LogBytes: 1000}, manifests.Settings{})
	suitetest.Must(t, err)
	byID := map[string]plant{}
	for i, p := range plants {
		if byID[plantID(i)] = p; p.settings && name == "b" {
			run.Pending[i].Inputs[manifests.InputSettings] = tight
		}
	}
	results := map[string]manifests.Result{}
	for round := 0; len(run.Pending) > 0; round++ {
		done, err := replay.Execute(t.Context(), s, run, replay.Options{Name: fmt.Sprint(name, round)})
		suitetest.Must(t, err)
		run.Pending = nil
		for _, res := range done.Results {
			p := byID[res.InstanceID]
			if name == "b" {
				res.Outcome = cmp.Or(p.forge, res.Outcome)
			}
			if results[res.InstanceID] = res; (res.Outcome == manifests.Resolved) != (p.gained == (name == "b")) {
				if run.Pending = append(run.Pending, res.Trial); round == 40 {
					t.Fatalf("%+v gives %s in %s: %s", p, res.Outcome, name, res.Observation.Detail)
				}
			}
		}
	}
	for _, id := range slices.Sorted(maps.Keys(results)) {
		run.Results = append(run.Results, results[id])
	}
	return run
}
