package nix_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reprise/internal/filetree"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

var config = manifests.Config{Architecture: "amd64", Repository: "/testbed", Env: []string{"PATH=/bin"}}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func read(t testing.TB, elem ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(elem...))
	must(t, err)
	return data
}

type fixture struct {
	t     *testing.T
	store *store.Store
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	s, err := store.Open(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return fixture{t, s}
}

func (f fixture) file(path, content string, mode uint32) manifests.Entry {
	d, err := f.store.Put([]byte(content))
	must(f.t, err)
	return manifests.Entry{Path: manifests.Raw(path), Type: manifests.File, Object: d, Size: int64(len(content)), Mode: mode, Mtime: 1700000000}
}

func dir(path string) manifests.Entry {
	return manifests.Entry{Path: manifests.Raw(path), Type: manifests.Dir, Mode: 0o755}
}

func share(kind manifests.OwnerKind, name, version string, entries ...manifests.Entry) nix.Share {
	filetree.Sort(entries)
	return nix.Share{Owner: manifests.Owner{Kind: kind, Name: name, Version: version}, Entries: entries}
}

// shares returns a small image with everything odd that an image can hold.
func (f fixture) shares() []nix.Share {
	first := f.file("usr/sudo", "#!/bin/sh\n", 0o4755)
	first.UID, first.GID, first.Nanos, first.Link = 1000, 42, 999, first.Path
	first.Xattrs = []manifests.Xattr{{Name: "security.capability", Value: []byte{1, 0, 255}}, {Name: "user.\xff", Value: []byte{}}}
	second := first
	second.Path = "usr/sudoedit"
	bytecode := share(manifests.Pip, "six", "1!2.0+local", f.file("usr/six.pyc", "bytecode", 0o644))
	bytecode.Bytecode, bytecode.Owner.Location = true, "/usr/\xff"
	return []nix.Share{
		share(manifests.Dpkg, "sudo", "1:1.9~rc1+b2", first, f.file("usr/group-only", "x", 0o654)),
		share(manifests.Pip, "six", "1!2.0+local", f.file("usr/six.py", strings.Repeat("large ", 200_000), 0o644)),
		bytecode,
		share(manifests.Checkout, "testbed", "",
			dir("testbed"), dir("testbed/a"), f.file("testbed/a/b", "12345678", 0o644), f.file("testbed/a-b", "1234567", 0o600),
			f.file("testbed/..data", "123456789", 0o644), f.file("testbed/\xff\xfe", "", 0o755), f.file("testbed/new\nline", "", 0),
			f.file("testbed/100%", "%", 0o644), f.file("testbed/A", "upper", 0o644), f.file("testbed/"+strings.Repeat("n", 255), "long", 0o644),
			dir("testbed/empty"), dir("testbed/nested"), dir("testbed/nested/empty"),
			manifests.Entry{Path: "testbed/link", Type: manifests.Symlink, Target: "../no/such\xff", Mode: 0o777}),
		share(manifests.Rest, "/", "", dir("."), dir("usr"), second, f.file("-first", "before the dot", 0o644),
			manifests.Entry{Path: "pipe", Type: manifests.Fifo, Mode: 0o600, Size: 3, Mtime: -1}),
		share(manifests.Rest, "/dev", "", manifests.Entry{Path: "null", Type: manifests.CharDevice, Mode: 0o666, Major: 1, Minor: 3}),
		share(manifests.Npm, "@scope/é", "1.drv"),
		share(manifests.Conda, strings.Repeat("x", 206)+".drv", "1"),
		share(manifests.Apk, "..", ""),
	}
}

func (f fixture) add(shares []nix.Share) *manifests.Environment {
	f.t.Helper()
	env, err := nix.AddEnvironment(f.t.Context(), f.store, config, shares)
	must(f.t, err)
	return env
}

func (f fixture) export(cache string, env *manifests.Environment) string {
	f.t.Helper()
	must(f.t, nix.ExportCache(f.t.Context(), f.store, cache, nix.Closure(env)))
	return cache
}

func flat(shares []nix.Share) (tree []manifests.Entry) {
	for _, sh := range shares {
		tree = slices.Concat(tree, sh.Entries)
	}
	filetree.Sort(tree)
	return tree
}

func narinfoFile(cache string, p manifests.StorePath) string {
	return filepath.Join(cache, filepath.Base(p.Path)[:32]+".narinfo")
}
