package nix_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/internal/disk"
	"reprise/internal/filetree"
	"reprise/internal/testenv"
	"reprise/manifests"
	"reprise/nix"
)

// realNix runs Nix on a store of its own, with no daemon, network or host settings.
type realNix struct {
	t             *testing.T
	program, root string
}

func newNix(t *testing.T) realNix {
	t.Helper()
	n := realNix{t: t, program: testenv.Program(t, "nix"), root: t.TempDir()}
	t.Cleanup(func() { must(t, disk.RemoveAll(n.root)) }) // Nix makes its folders read-only
	return n
}

func (n realNix) try(args ...string) (string, error) {
	cmd := exec.CommandContext(n.t.Context(), n.program, append([]string{"--offline", "--store", n.root}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	cmd.Env = []string{
		"USER=test", "HOME=" + n.root, "NIX_CONF_DIR=" + n.root, "XDG_CACHE_HOME=" + n.t.TempDir(),
		"NIX_CONFIG=experimental-features = nix-command\nbuild-users-group =\nsubstituters =\nrequire-sigs = true\nfsync-metadata = false",
	}
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("nix %s: %w: %s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

func (n realNix) run(args ...string) string {
	n.t.Helper()
	out, err := n.try(args...)
	must(n.t, err)
	return out
}

func TestRealNixTakesTheClosure(t *testing.T) {
	n, f := newNix(t), newFixture(t)
	shares := f.shares()
	env := f.add(shares)
	n.run("copy", "--from", "file://"+f.export(t.TempDir(), env), env.Root.Path)
	n.run("store", "verify", "--recursive", "--sigs-needed", "1", env.Root.Path)

	var want []string
	for _, p := range nix.Closure(env) {
		want = append(want, p.Path)
	}
	got := strings.Fields(n.run("path-info", "--recursive", env.Root.Path))
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	other := newNix(t)
	for _, part := range env.Parts {
		path := part.StorePath.Path
		if got := other.run("store", "add-path", "--name", filepath.Base(path)[33:], n.root+path); got != path {
			t.Errorf("Nix computes %s, and we %s", got, path)
		}
	}
	var made struct{ Rewrites map[string]string }
	must(t, json.Unmarshal([]byte(n.run("store", "make-content-addressed", "--json", env.Root.Path)), &made))
	if got := made.Rewrites[env.Root.Path]; got != env.Root.Path {
		t.Errorf("Nix computes %s, and we %s", got, env.Root.Path)
	}

	if tree := treeFromClosure(t, n.root, env.Root.Path); !reflect.DeepEqual(tree, flat(shares)) {
		t.Errorf("the closure alone gives %+v", tree)
	}
}

// treeFromClosure reads nothing but the files that Nix unpacked.
func treeFromClosure(t *testing.T, nixRoot, path string) (tree []manifests.Entry) {
	t.Helper()
	var index struct {
		Digest manifests.Digest
		Config manifests.Config
		Parts  []struct{ Path, Attributes string }
	}
	must(t, json.Unmarshal(read(t, nixRoot, path, "environment.json"), &index))
	for _, part := range index.Parts {
		var attributes manifests.Listing
		must(t, manifests.Decode(read(t, nixRoot, path, part.Attributes), &attributes))
		for _, e := range attributes.Entries {
			file := filepath.Join(nixRoot, part.Path, string(e.Path))
			switch e.Type {
			case manifests.File:
				data := read(t, file)
				e.Object, e.Size = manifests.Sum(data), int64(len(data))
				if info, err := os.Stat(file); err != nil || uint32(info.Mode())&0o100 != e.Mode&0o100 {
					t.Errorf("%q has another executable bit: %v", e.Path, err)
				}
			case manifests.Symlink:
				target, err := os.Readlink(file)
				must(t, err)
				e.Target = manifests.Raw(target)
			}
			tree = append(tree, e)
		}
	}
	filetree.Sort(tree)
	if got := manifests.TreeDigest(index.Config, tree); got != index.Digest {
		t.Errorf("the closure states %s, and holds %s", index.Digest, got)
	}
	return tree
}

// Nix takes an unsigned path only if it computes the same one from the content
// and the references. This shows that it does check.
func TestRealNixRefusesAPathWithOtherReferences(t *testing.T) {
	n, f := newNix(t), newFixture(t)
	env := f.add(f.shares())
	cache := f.export(t.TempDir(), env)
	file := narinfoFile(cache, env.Root)
	text := strings.Replace(string(read(t, file)), " "+filepath.Base(env.Root.References[0]), "", 1)
	must(t, os.WriteFile(file, []byte(text), 0o644))
	_, err := n.try("copy", "--from", "file://"+cache, env.Root.Path)
	wantError(t, err, "claims to be content-addressed")

	n.run("copy", "--from", "file://"+f.export(cache, env), env.Root.Path)
}

func TestRealNixComputesThePathOfPlainFiles(t *testing.T) {
	n, f := newNix(t), newFixture(t)
	for _, files := range []map[string][]byte{{}, {"a/b": []byte("x"), "a-b": nil, "..data": []byte("12345678")}} {
		source := t.TempDir()
		for name, data := range files {
			must(t, os.MkdirAll(filepath.Join(source, filepath.Dir(name)), 0o755))
			must(t, os.WriteFile(filepath.Join(source, name), data, 0o644))
		}
		p, err := nix.AddFiles(t.Context(), f.store, "a__b-1-tests", files)
		must(t, err)
		if want := n.run("store", "add-path", "--name", "a__b-1-tests", source); p.Path != want {
			t.Errorf("Nix computes %s, and we %s", want, p.Path)
		}
	}
}
