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

func TestCgroupEnforcesTheLimits(t *testing.T) {
	needCgroups(t)
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		serve(t, user, "cgroup", func(cmd *exec.Cmd) {
			if dir := testCgroup(t, user); user == nil {
				namingCgroup(dir)(cmd)
			} else {
				inCgroup(t, dir)(cmd)
			}
		})
	})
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
	f := newFeast(t, nil, map[string]string{"hog": "$g heap 400 1"})
	for way, seat := range map[string]func(string) seating{
		"cgroup":  namingCgroup,
		"watcher": func(dir string) seating { return inCgroup(t, dir) },
	} {
		dir := testCgroup(t, nil)
		must(t, os.WriteFile(dir+"/memory.max", []byte("250M"), 0))
		res := f.replay(seat(dir), "--memory", "1G")["hog"]
		if res.Outcome != manifests.InfraError || !strings.Contains(res.Detail, "the host ran out of memory") || res.Host["limits_by"] != way {
			t.Errorf("by %s: got %+v", way, res)
		}
	}
}
