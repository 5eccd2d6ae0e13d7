package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"reprise/internal/hostimage"
	"reprise/internal/rootfs"
	"reprise/internal/suitetest"
	"reprise/manifests"
)

// feast is a user with a suite whose instances each run a command, and then pass.
type feast struct{ *victim }

// A seating changes where and how reprise is started.
type seating func(*exec.Cmd)

func withoutCgroup(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "REPRISE_CGROUP=none") }

func newFeast(t *testing.T, user *syscall.Credential, commands map[string]string) *feast {
	suitetest.NeedSandbox(t, rootfs.Copy)
	v := &victim{T: t, dir: suitetest.Dir(t), user: user}
	v.File, v.Store = os.DevNull, v.dir+"/store"
	self, err := os.Executable()
	must(t, err)
	// The checkout is larger than any disk limit here, and must not count against it.
	files := hostimage.Files{"/repo/README": {Data: make([]byte, 5*mib), Mode: 0o644}}
	must(t, files.AddProgram("/bin/sh", "/bin/sh"))
	must(t, files.AddProgram("/bin/sleep", "/bin/sleep"))
	must(t, files.AddProgram("/bin/"+gluttonName, self))
	must(t, files.WriteLayout(v.dir+"/image", v1.Config{Env: []string{"g=" + gluttonName, "GORACE=atexit_sleep_ms=0"}}))
	v.write("reprise", string(files["/bin/"+gluttonName].Data))
	var instances []any
	for _, id := range slices.Sorted(maps.Keys(commands)) {
		instances = append(instances, map[string]any{
			"id": id, "command": commands[id] + " && echo PASSED target", "fail_to_pass": []string{"target"}, "gold_patch": newFile("fix", "fixed"),
		})
	}
	v.writeJSON("suite.yaml", map[string]any{"image": "oci:image", "repository": "/repo", "parser": "pytest", "instances": instances})
	if user != nil {
		must(t, filepath.WalkDir(v.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, stranger, stranger) }))
	}
	v.reprise("capture", "suite.yaml", "--name", "suite", "--no-validate")
	return &feast{v}
}

// replay returns the results by instance.
func (f *feast) replay(seat seating, flags ...string) map[string]resultView {
	f.Helper()
	cmd := f.command("reprise", append([]string{"replay", "suite", "--gold", "--name", "run", "--force", "--json", "-j", "2"}, flags...)...)
	seat(cmd)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, _ := cmd.Output() // the status follows from the outcomes
	var run struct{ Results []resultView }
	if err := json.Unmarshal(out, &run); err != nil {
		f.Fatalf("%v\n%s", err, &stderr)
	}
	results := map[string]resultView{}
	for _, res := range run.Results {
		results[res.InstanceID] = res
	}
	return results
}

// A course is a command, and its outcome with the flag that it must have, if any.
type course struct{ command, outcome, flag string }

const (
	oom        = string(manifests.OutOfMemory)
	resolved   = string(manifests.Resolved)
	unresolved = string(manifests.Unresolved)
)

// A menu is replayed as one run.
type menu struct {
	name    string
	flags   []string
	courses map[string]course
}

var memoryMenu = menu{"memory", []string{"--memory", "300M"}, map[string]course{
	"heap":         {"$g heap 400 60", oom, "memory_limit"},
	"spread":       {"for i in 1 2 3 4; do $g heap 100 60 & done; wait", oom, "memory_limit"},
	"shared":       {"$g shared 400 60", oom, "memory_limit"},
	"memfd":        {"$g memfd 400 60", oom, "memory_limit"},
	"sysv":         {"$g sysv 400 60", oom, "memory_limit"},
	"shm":          {"$g shm 60 0; $g heap 245 60", oom, "memory_limit"},
	"forked":       {"$g forked 160 1", resolved, ""},
	"vforked":      {"$g vforked 160 0", resolved, ""},
	"mapped-memfd": {"$g mapped-memfd 160 1", resolved, ""},
	"near":         {"$g heap 241 8", resolved, "near_memory_limit"},
	"page-cache":   {"$g file 400 0", resolved, ""},
}}

var menus = []menu{
	memoryMenu,
	{"processes", []string{"--processes", "50"}, map[string]course{
		// It doubles eight times, and no more.
		"bomb":       {"f() { if [ $1 -lt 8 ]; then f $(($1+1)) & f $(($1+1)) & wait; else sleep 60; fi; }; f 0", unresolved, "process_limit"},
		"threads":    {"$g threads 100 60", unresolved, "process_limit"},
		"one-by-one": {"i=0; while [ $i -lt 200 ]; do (: &); (:); i=$((i+1)); done", resolved, ""},
	}},
	{"disk", []string{"--disk", "4M"}, map[string]course{
		"file":        {"$g file 16 60", unresolved, "disk_limit"},
		"left-behind": {"$g file 16 0", unresolved, "disk_limit"},
		"deleted":     {"$g deleted 16 60", unresolved, "disk_limit"},
		"empty-files": {"$g empty-files 2000 60", unresolved, "disk_limit"},
		"nested":      {"$g nested 2000 60", unresolved, "disk_limit"},
		"linked":      {"$g linked 2 1", resolved, ""},
		"sparse":      {"$g sparse 100 1", resolved, ""},
		"in-memory":   {"$g shm 16 0 && $g memfd 16 1", resolved, ""},
	}},
	{"output", []string{"--log-size", "10k", "-t", "5"}, map[string]course{
		"endless": {"while :; do echo more; done", unresolved, "log_limit"},
		"near":    {"printf '%9000s\\n' x", resolved, "near_log_limit"},
		"hang":    {"trap '' TERM; sleep 60", string(manifests.Timeout), ""},
		"beside":  {":", resolved, ""},
	}},
}

// serve replays menus, with the limits enforced in the given way.
func serve(t *testing.T, user *syscall.Credential, menus []menu, way string, seat seating) {
	commands := map[string]string{}
	for _, menu := range menus {
		for id, c := range menu.courses {
			commands[menu.name+"-"+id] = c.command
		}
	}
	f := newFeast(t, user, commands)
	for _, menu := range menus {
		flags := slices.Clone(menu.flags)
		for id := range menu.courses {
			flags = append(flags, "-i", menu.name+"-"+id)
		}
		results := f.replay(seat, flags...)
		for id, c := range menu.courses {
			res := results[menu.name+"-"+id]
			stopped := c.outcome != resolved
			if string(res.Outcome) != c.outcome || c.flag != "" && !slices.Contains(res.Flags, c.flag) ||
				stopped && (res.Detail == "" || len(res.Tests) > 0) || res.Host["limits_by"] != way {
				t.Errorf("%s: got %s %v (%s) by %s, with a peak of %d MiB; want %s %s", c.command,
					res.Outcome, res.Flags, res.Detail, res.Host["limits_by"], res.PeakMemory/mib, c.outcome, c.flag)
			}
		}
	}
}

func TestLimitsByWatcher(t *testing.T) {
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		serve(t, user, menus, "watcher", withoutCgroup)
	})
}

// Each instance computes until its own clock says so, so the least that must be recorded does not depend on the host's speed.
func TestCPUTimeCoversEveryProcess(t *testing.T) {
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		results := newFeast(t, user, map[string]string{
			"waited-for":   "$g cpu 500 0",
			"orphan":       "($g cpu 500 0 &) | while read -r line; do :; done",
			"left-running": "{ $g cpu 500 60 & } | read -r line",
			"cut-off":      "$g cpu 500 60 | { read -r line; while :; do echo more; done; }",
		}).replay(withoutCgroup, "--log-size", "1k")
		if len(results) != 4 {
			t.Fatalf("got %v", results)
		}
		for id, res := range results {
			if res.CPU < 480 { // /proc counts in hundredths of a second
				t.Errorf("%s: %d ms of CPU, and the outcome %s", id, res.CPU, res.Outcome)
			}
		}
	})
}
