package trial

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"reprise/internal/rootfs"
	"reprise/internal/sandbox"
	"reprise/manifests"
	"reprise/store"
)

// ownDir holds the files that reprise needs in a sandbox and the official harness does not have.
const ownDir = "/.reprise"

// job is a trial with its inputs loaded.
type job struct {
	runner   *Runner
	store    *store.Store
	instance *manifests.Instance
	result   *manifests.Result
	box      *sandbox.Sandbox
	// upper is where the host sees what the sandbox has written.
	upper string
	// networkEnv are the variables that a recording or a service needs every program to have.
	networkEnv []string
	logs       []*log

	env      manifests.Environment
	tests    manifests.Tests
	settings manifests.Settings
	grader   grader
	patched  bool
	patch    []byte
	undoing  *undoing
}

// load reads each input by the digest that the result will carry.
func (r *Runner) load(in *manifests.Instance, res *manifests.Result) (*job, error) {
	inputs := res.Inputs
	j := &job{runner: r, store: r.store, instance: in, result: res, patched: inputs[manifests.InputPatch] != manifests.NoPatch()}
	if unknown := inputs.Unknown(); len(unknown) > 0 {
		return nil, fmt.Errorf("the %s is unknown", unknown[0])
	}
	var err error
	if j.grader, j.settings, err = rules(r.store, inputs); err != nil {
		return nil, err
	}
	if j.patched {
		j.patch, err = r.store.Bytes(inputs[manifests.InputPatch])
	}
	if err := errors.Join(err, j.loadEnvironment(), r.store.Load(inputs[manifests.InputTests], &j.tests)); err != nil {
		return nil, err
	} else if j.tests.Benchmark != j.grader.benchmark {
		return nil, fmt.Errorf("a task of SWE-Prometheus needs the grader %s, and no other instance can have it", Prometheus1)
	}
	return j, nil
}

func (j *job) loadEnvironment() error {
	if err := j.store.Load(j.instance.Environment, &j.env); err != nil {
		return err
	} else if want := j.result.Inputs[manifests.InputEnvironment]; j.env.Digest != want {
		return fmt.Errorf("the instance has environment %s, and the trial needs %s", j.env.Digest, want)
	} else if arch := j.env.Config.Architecture; arch != runtime.GOARCH {
		return fmt.Errorf("the environment is for %s, and this host is %s", arch, runtime.GOARCH)
	}
	return nil
}

func (j *job) openRoot(ctx context.Context) (*rootfs.RootFS, error) {
	if j.instance.Evicted {
		return nil, manifests.ErrEvicted
	}
	return rootfs.Open(ctx, j.store, j.instance.Environment, &j.env, j.runner.way)
}

// run takes the job from a fresh sandbox to an outcome, or to an *ending.
func (j *job) run(ctx context.Context) error {
	tests, err := j.prepare(ctx)
	if err != nil {
		return err
	}
	if j.grader.chain != nil && j.tests.Command == "" {
		return j.runTestsBetweenDiffs(ctx, tests)
	}
	return j.runTests(ctx, tests)
}

// prepare applies the patch, and returns the tests ready to be put in place.
func (j *job) prepare(ctx context.Context) (hiddenTests, error) {
	tests, err := j.loadTests(ctx)
	if err != nil {
		return nil, err
	}
	return tests, j.applyPatch(ctx)
}

// ending is an outcome that a trial reached without being graded.
type ending struct {
	outcome manifests.Outcome
	detail  string
}

func (e *ending) Error() string { return fmt.Sprintf("%s: %s", e.outcome, e.detail) }

// blame turns what the sandbox's own files refused into an ending. Other errors stay as they are.
func blame(err error, outcome manifests.Outcome, what string) error {
	if sandbox.Refused(err) {
		return &ending{outcome, fmt.Sprintf("%s: %v", what, err)}
	}
	return err
}

// printable makes text from a sandbox fit for a document, which holds only UTF-8.
func printable(text string) string {
	return strings.ToValidUTF8(fmt.Sprintf("%.2000s", text), "\uFFFD")
}
