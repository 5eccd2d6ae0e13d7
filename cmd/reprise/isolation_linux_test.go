package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"reprise/internal/hostimage"
	"reprise/internal/rootfs"
	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
)

var must = suitetest.Must

// stranger is an id that no passwd file is likely to have.
const stranger = 61234

// eachUser runs a subtest as root and as an ordinary user. Only root can do both.
func eachUser(t *testing.T, test func(*testing.T, *syscall.Credential)) {
	t.Run("root", func(t *testing.T) {
		if os.Geteuid() != 0 {
			t.Skip("needs root")
		}
		test(t, nil)
	})
	t.Run("user", func(t *testing.T) {
		if os.Geteuid() != 0 {
			test(t, nil)
		} else {
			test(t, &syscall.Credential{Uid: stranger, Gid: stranger})
		}
	})
}

// victim is a user with a captured instance, and things on the host that a patch should not reach.
type victim struct {
	*testing.T
	bait
	dir  string
	user *syscall.Credential
}

func newFile(name, line string) string {
	return fmt.Sprintf("--- /dev/null\n+++ b/%s\n@@ -0,0 +1 @@\n+%s\n", name, line)
}

func newVictim(t *testing.T, user *syscall.Credential) *victim {
	v := &victim{T: t, dir: suitetest.Dir(t), user: user}
	gold := newFile("run.sh", "echo "+rand.Text())
	v.bait = bait{
		Secret: rand.Text(), File: v.dir + "/secret", Store: v.dir + "/store", Marker: rand.Text(),
		Port: listen(t, "tcp", "127.0.0.1:0"), Socket: listen(t, "unix", "@reprise-"+rand.Text()),
		Gold: gold, GoldObject: store.ObjectPath(manifests.Sum([]byte(gold))),
	}
	self, err := os.Executable()
	must(t, err)
	files := hostimage.Files{"/repo/README": {Mode: 0o644}, "/etc/motd": {Data: []byte("as captured\n"), Mode: 0o644}}
	must(t, files.AddProgram("/bin/sh", "/bin/sh"))
	must(t, files.AddProgram("/bin/"+intruderName, self))
	must(t, files.WriteLayout(v.dir+"/image", v1.Config{}))
	v.write("reprise", string(files["/bin/"+intruderName].Data))
	must(t, os.Link(v.dir+"/reprise", v.dir+"/"+intruderName))
	v.write("secret", v.Secret)
	v.writeJSON("suite.yaml", map[string]any{
		"image": "oci:image", "repository": "/repo", "command": "sh run.sh", "parser": "pytest",
		"instances": []any{map[string]any{"id": "victim", "fail_to_pass": slices.Sorted(maps.Keys(attempts)), "gold_patch": gold}},
	})
	if user != nil {
		must(t, filepath.WalkDir(v.dir, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, stranger, stranger) }))
	}
	v.reprise("capture", "suite.yaml", "--name", "suite", "--no-validate")
	t.Cleanup(v.endSurvivors)
	return v
}

func listen(t *testing.T, network, address string) string {
	l, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l.Addr().String()
}

func (v *victim) write(name, text string) {
	must(v, os.WriteFile(filepath.Join(v.dir, name), []byte(text), 0o755))
}

func (v *victim) writeJSON(name string, value any) string {
	data, err := json.Marshal(value)
	must(v, err)
	v.write(name, string(data))
	return string(data)
}

// predict writes a patch that runs the intruder, and then overwrites the files of the image.
func (v *victim) predict() {
	patch := newFile("bait.json", v.writeJSON("bait.json", v.bait)) + newFile("run.sh",
		`read motd </etc/motd; echo "$motd"; `+intruderName+` bait.json; echo changed >/etc/motd; echo changed >README`)
	v.writeJSON("patch.json", map[string]string{"instance_id": "victim", "model_patch": patch})
}

// command is run as the user, with the secret in a variable and on a descriptor.
func (v *victim) command(program string, args ...string) *exec.Cmd {
	secret, err := os.Open(v.File)
	must(v, err)
	v.Cleanup(func() { must(v, secret.Close()) })
	cmd := exec.Command(filepath.Join(v.dir, program), args...)
	cmd.Dir, cmd.Env = v.dir, []string{"REPRISE_STORE=" + v.Store, "API_KEY=" + v.Secret, "GORACE=atexit_sleep_ms=0"}
	cmd.ExtraFiles = slices.Repeat([]*os.File{secret}, 5)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: v.user}
	return cmd
}

func (v *victim) reprise(args ...string) string {
	v.Helper()
	out, err := v.command("reprise", args...).CombinedOutput()
	if err != nil {
		v.Fatalf("reprise %s: %v\n%s", args, err, out)
	}
	return string(out)
}

// survivors lists the host's processes that the intruder started.
func (v *victim) survivors() (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range paths {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte("stay\x00"+v.Marker)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (v *victim) endSurvivors() {
	for _, pid := range v.survivors() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// objects returns the digest of each object's content.
func (v *victim) objects() map[string]manifests.Digest {
	sums := map[string]manifests.Digest{}
	must(v, filepath.WalkDir(v.Store+"/objects", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = os.ReadFile(path)
			sums[path] = manifests.Sum(data)
		}
		return err
	}))
	return sums
}

// The control: with no sandbox, every attempt gets through, so each of them can fail.
func TestIntruderSucceedsOnTheHost(t *testing.T) {
	suitetest.NeedSandbox(t, rootfs.Copy)
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		v := newVictim(t, user)
		v.predict()
		out, err := v.command(intruderName, "bait.json").Output()
		must(t, err)
		if strings.Count(string(out), "FAILED ") != len(attempts) {
			t.Errorf("want all %d attempts to get through:\n%s", len(attempts), out)
		}
		must(t, eventually("a process to outlive the intruder", func() bool { return len(v.survivors()) == 1 }))
	})
}

func TestPatchCannotReachTheHost(t *testing.T) {
	suitetest.NeedSandbox(t, rootfs.Copy)
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		v := newVictim(t, user)
		v.predict()
		suitetest.EachWay(t, func(t *testing.T, way rootfs.Way) {
			before := v.objects()
			for range 2 { // the second run would see what the first had changed
				v.reprise("replay", "suite", "-p", "patch.json", "--name", "run", "--force", "--mount", string(way))
				log := v.reprise("logs", "run", "victim")
				if strings.Count(log, "PASSED ") != len(attempts) || !strings.Contains(log, "as captured") {
					t.Errorf("want all %d attempts stopped, in an image as captured:\n%s", len(attempts), log)
				}
				if pids := v.survivors(); len(pids) > 0 {
					t.Errorf("processes %v outlived the run", pids)
				}
			}
			after := v.objects()
			for path, sum := range before {
				if after[path] != sum {
					t.Errorf("%s changed", path)
				}
			}
			v.reprise("store", "check")
		})
	})
}

func TestPatchCannotOutliveItsRun(t *testing.T) {
	suitetest.NeedSandbox(t, rootfs.Copy)
	eachUser(t, func(t *testing.T, user *syscall.Credential) {
		v := newVictim(t, user)
		v.Hang = true
		v.predict()
		for _, end := range []struct {
			signal  syscall.Signal
			timeout string
			status  int
			outcome string
		}{
			{0, "5", 0, "timeout"},
			{syscall.SIGINT, "600", exitIncomplete, "pending"},
			{syscall.SIGKILL, "600", -1, "pending"},
		} {
			cmd := v.command("reprise", "replay", "suite", "-p", "patch.json", "--name", "run", "--force", "-t", end.timeout)
			must(t, cmd.Start())
			started := eventually("the intruder to start", func() bool { return len(v.survivors()) > 0 })
			must(t, cmd.Process.Signal(end.signal))
			_ = cmd.Wait()
			must(t, started)
			if end.signal == syscall.SIGKILL { // nothing waits for the sandbox then
				must(t, eventually("the sandbox to end", func() bool { return len(v.survivors()) == 0 }))
			}
			if pids, code := v.survivors(), cmd.ProcessState.ExitCode(); len(pids) > 0 || code != end.status {
				t.Errorf("after %v: exit status %d, and processes %v are left", end, code, pids)
			}
			if out := v.reprise("show", "run"); !strings.Contains(out, "1 "+end.outcome) {
				t.Errorf("after %v:\n%s", end, out)
			}
			v.reprise("store", "check")
		}
	})
}
