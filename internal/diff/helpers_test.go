package diff_test

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"reprise/internal/diff"
	"reprise/internal/testenv"
)

// tree maps a path to its content, after "x:" for an executable and "->" for a link.
type tree map[string]string

func (tr tree) read(name string) (*diff.File, error) {
	text, ok := tr[name]
	if !ok {
		for other := range tr {
			if strings.HasPrefix(other, name+"/") {
				return nil, syscall.EISDIR
			}
		}
		return nil, nil
	}
	if data, ok := strings.CutPrefix(text, "x:"); ok {
		return &diff.File{Data: []byte(data), Mode: 0o755}, nil
	}
	if data, ok := strings.CutPrefix(text, "->"); ok {
		return &diff.File{Data: []byte(data), Mode: fs.ModeSymlink}, nil
	}
	return &diff.File{Data: []byte(text), Mode: 0o644}, nil
}

// apply returns the patched tree, or nil and the reason.
func (tr tree) apply(t *testing.T, patch string) (tree, error) {
	t.Helper()
	changes, err := diff.Apply([]byte(patch), tr.read)
	if _, rejected := errors.AsType[*diff.RejectError](err); rejected {
		return nil, err
	} else if err != nil {
		t.Fatal(err)
	}
	out := maps.Clone(tr)
	for name, f := range changes {
		if f == nil {
			delete(out, name)
			continue
		}
		prefix, ok := map[fs.FileMode]string{0o644: "", 0o755: "x:", fs.ModeSymlink: "->"}[f.Mode]
		if !ok {
			t.Fatalf("%s has mode %v", name, f.Mode)
		}
		out[name] = prefix + string(f.Data)
	}
	return out, nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// repository is a git repository whose work tree can be set at will.
type repository struct{ git, dir, work string }

func newRepository(t *testing.T) *repository {
	t.Helper()
	r := &repository{git: testenv.Program(t, "git"), dir: t.TempDir(), work: t.TempDir()}
	r.output(t, "init", "-q")
	return r
}

func (r *repository) run(input string, args ...string) (string, error) {
	cmd := exec.Command(r.git, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = r.work, strings.NewReader(input), &stderr
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "HOME=" + r.dir, "GIT_DIR=" + r.dir, "GIT_WORK_TREE=" + r.work}
	out, err := cmd.Output()
	if err != nil {
		return "", errors.New(stderr.String())
	}
	return string(out), nil
}

func (r *repository) output(t *testing.T, args ...string) string {
	t.Helper()
	out, err := r.run("", args...)
	must(t, err)
	return out
}

func (r *repository) set(t *testing.T, tr tree) {
	t.Helper()
	must(t, errors.Join(os.RemoveAll(r.work), os.Mkdir(r.work, 0o700)))
	for name := range tr {
		f, _ := tr.read(name)
		path := filepath.Join(r.work, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if f.Mode == fs.ModeSymlink {
			must(t, os.Symlink(string(f.Data), path))
		} else {
			must(t, os.WriteFile(path, f.Data, f.Mode))
		}
	}
}

// apply is tree.apply by real git.
func (r *repository) apply(t *testing.T, tr tree, patch string) (tree, error) {
	t.Helper()
	r.set(t, tr)
	if _, err := r.run(patch, "apply"); err != nil {
		return nil, err
	}
	out := tree{}
	must(t, filepath.Walk(r.work, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		name := path[len(r.work)+1:]
		if target, err := os.Readlink(path); err == nil {
			out[name] = "->" + target
			return nil
		}
		data, err := os.ReadFile(path)
		if out[name] = string(data); info.Mode()&0o100 != 0 {
			out[name] = "x:" + out[name]
		}
		return err
	}))
	return out, nil
}

func same(a, b tree) bool { return (a == nil) == (b == nil) && maps.Equal(a, b) }
