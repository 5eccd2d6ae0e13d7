package store_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"reprise/manifests"
	"reprise/store"
)

// child returns a command that runs one test of this binary with the given variables.
func child(t *testing.T, test string, env ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+test+"$")
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// work stores some files that all names have and some of its own, journals a
// result, and publishes. It calls step after each stage.
func work(s *store.Store, name string, files, size int, step func(string)) error {
	c, err := s.Claim(name)
	if err != nil {
		return err
	}
	defer c.Release()
	b := s.NewBatch()
	defer b.Discard()
	var listing manifests.Listing
	for i := range files {
		text := strconv.Itoa(i) + []string{"", name}[i%2] + strings.Repeat(".", size)
		d, n, err := b.Put(strings.NewReader(text))
		if err != nil {
			return err
		}
		listing.Entries = append(listing.Entries, manifests.Entry{Object: d, Size: n})
	}
	d, _, err := b.Save(&listing)
	if err != nil {
		return err
	}
	step("staged")
	if err := b.Commit(); err != nil {
		return err
	}
	step("committed")
	instance := manifests.Instance{ID: name, TestsPath: manifests.StorePath{Listing: d}}
	if err := c.Append(manifests.FormatInstance, &instance); err != nil {
		return err
	}
	step("journalled")
	if err := c.Publish(&manifests.Suite{Instances: []manifests.Instance{instance}}); err != nil {
		return err
	}
	step("published")
	return nil
}

const (
	workerRounds = 3
	workerSteps  = 4 * workerRounds
)

// TestWorker is the child process of the tests below.
func TestWorker(t *testing.T) {
	dir := os.Getenv("WORKER_STORE")
	if dir == "" {
		return
	}
	for round := range workerRounds {
		s, name := open(t, dir), fmt.Sprint(os.Getenv("WORKER_NAME"), "-", round)
		must(t, work(s, name, 12, 100, func(step string) { fmt.Println(step, name) }))
		if os.Getenv("WORKER_GC") != "" {
			put(t, s, "garbage of "+name)
			collect(t, s)
		}
		must(t, s.Close())
	}
}

func TestProcessesShareAStoreFromItsMaking(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "store")
	var workers []*exec.Cmd
	for i := range 6 {
		cmd := child(t, "TestWorker", "WORKER_STORE="+dir, fmt.Sprint("WORKER_NAME=w", i), "WORKER_GC="+strings.Repeat("y", i%2))
		cmd.Stdout = new(bytes.Buffer)
		cmd.Stderr = cmd.Stdout
		must(t, cmd.Start())
		workers = append(workers, cmd)
	}
	for _, cmd := range workers {
		if err := cmd.Wait(); err != nil {
			t.Errorf("%v: %s", err, cmd.Stdout)
		}
	}
	s := open(t, dir)
	wantValid(t, s)
	if entries, err := s.Entries(); len(entries) != len(workers)*workerRounds || err != nil {
		t.Errorf("%d names, %v", len(entries), err)
	}
}

func TestAKillLeavesAValidStore(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "store")
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 2 * workerSteps {
		cmd := child(t, "TestWorker", "WORKER_STORE="+dir, fmt.Sprint("WORKER_NAME=w", i), "WORKER_GC=y")
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		lines, reached := bufio.NewScanner(out), map[string]string{}
		for range i % workerSteps {
			lines.Scan()
			step, name, _ := strings.Cut(lines.Text(), " ")
			reached[name] = step
		}
		time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
		if err := cmd.Process.Kill(); !errors.Is(err, os.ErrProcessDone) {
			must(t, err)
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
			t.Fatalf("the worker failed by itself, after %v", reached)
		}

		s := open(t, dir)
		wantValid(t, s)
		collect(t, s)
		for name, step := range reached {
			_, err := s.Lookup(name)
			if err != nil && (step == "published" || step == "journalled" && len(journal(t, s, name)) == 0) {
				t.Errorf("%s was %s, and is lost", name, step)
			}
			must(t, work(s, name, 12, 100, func(string) {}))
		}
		wantValid(t, s)
		must(t, s.Close())
		if left := list(t, dir, "scratch"); len(left) > 0 {
			t.Errorf("scratch space is left: %v", left)
		}
	}
}
