package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"reprise/manifests"
)

// testCgroup makes a cgroup, and hands it to the user if there is one. These
// tests change cgroups and provoke the kernel's OOM killer, so they are for a virtual machine.
func testCgroup(t *testing.T, user *syscall.Credential) string {
	t.Helper()
	dir, err := os.MkdirTemp(os.Getenv("REPRISE_TEST_CGROUP"), "test-")
	must(t, err)
	must(t, os.Chmod(dir, 0o755))
	if user != nil {
		for _, name := range []string{".", "cgroup.procs", "cgroup.subtree_control", "cgroup.threads"} {
			must(t, os.Chown(filepath.Join(dir, name), int(user.Uid), int(user.Gid)))
		}
	}
	t.Cleanup(func() {
		_ = unix.Rmdir(dir + "/reprise") // where reprise moved itself, if it did
		must(t, unix.Rmdir(dir))         // fails if a sandbox's cgroup is left
	})
	return dir
}

func needCgroups(t *testing.T) {
	if os.Getenv("REPRISE_TEST_CGROUP") == "" {
		t.Skip("needs REPRISE_TEST_CGROUP, which `make kernel` sets in its guest")
	}
}

func inCgroup(t *testing.T, dir string) seating {
	return func(cmd *exec.Cmd) {
		f, err := os.Open(dir)
		must(t, err)
		t.Cleanup(func() { must(t, f.Close()) })
		cmd.SysProcAttr.UseCgroupFD, cmd.SysProcAttr.CgroupFD = true, int(f.Fd())
	}
}

func namingCgroup(dir string) seating {
	return func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "REPRISE_CGROUP="+dir) }
}

func TestCgroupOfAUser(t *testing.T) {
	needCgroups(t)
	user := &syscall.Credential{Uid: stranger, Gid: stranger}
	mixed := menu{"mixed", []string{"--memory", "100M", "--processes", "30"}, map[string]course{
		"hog":     {"$g heap 150 60", oom, "memory_limit"},
		"threads": {"$g threads 60 60", unresolved, "process_limit"},
		"beside":  {":", resolved, ""},
	}}
	serve(t, user, []menu{mixed}, "cgroup", inCgroup(t, testCgroup(t, user)))
}

// A cgroup changes only how memory is counted.
func TestCgroupCountsMemoryAsTheWatcherDoes(t *testing.T) {
	needCgroups(t)
	serve(t, nil, []menu{memoryMenu}, "cgroup", namingCgroup(testCgroup(t, nil)))
}

func TestCgroupIsRootsOnlyWhenMarked(t *testing.T) {
	needCgroups(t)
	f := newFeast(t, nil, map[string]string{"one": ":"})
	dir := testCgroup(t, nil)
	way := f.replay(inCgroup(t, dir))["one"].Host["limits_by"]
	if _, err := os.Stat(dir + "/reprise"); way != "watcher" || err == nil {
		t.Errorf("a cgroup that was not delegated was used: the limits were by %s", way)
	}
	must(t, unix.Setxattr(dir, "trusted.delegate", []byte("1"), 0))
	if way := f.replay(inCgroup(t, dir))["one"].Host["limits_by"]; way != "cgroup" {
		t.Errorf("in a delegated cgroup, the limits were by %s", way)
	}
}

func TestCgroupAboveIsTheHostsFault(t *testing.T) {
	needCgroups(t)
	f := newFeast(t, nil, map[string]string{"hog": "$g heap 200 1"})
	for way, seat := range map[string]func(string) seating{
		"cgroup":  namingCgroup,
		"watcher": func(dir string) seating { return inCgroup(t, dir) },
	} {
		dir := testCgroup(t, nil)
		must(t, os.WriteFile(dir+"/memory.max", []byte("150M"), 0))
		res := f.replay(seat(dir), "--memory", "1G")["hog"]
		if res.Outcome != manifests.InfraError || !strings.Contains(res.Detail, "the host ran out of memory") || res.Host["limits_by"] != way {
			t.Errorf("by %s: got %+v", way, res)
		}
	}
}
