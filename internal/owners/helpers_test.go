package owners_test

import (
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/internal/filetree"
	"reprise/internal/owners"
	"reprise/manifests"
	"reprise/nix"
)

// files maps a path to its content. "-> TARGET" is a symbolic link, and a path
// that ends in a slash is a folder.
type files map[string]string

func (f files) tree() (*filetree.Node, owners.ReadFunc) {
	root, objects := filetree.New(), map[manifests.Digest][]byte{}
	for _, p := range slices.Sorted(maps.Keys(f)) {
		parent, name := path.Split(p)
		dir := root.MkdirAll(parent)
		if target, ok := strings.CutPrefix(f[p], "-> "); ok {
			dir.Set(name, &manifests.Entry{Type: manifests.Symlink, Target: manifests.Raw(target)})
		} else if name != "" {
			d := manifests.Sum([]byte(f[p]))
			objects[d] = []byte(f[p])
			dir.Set(name, &manifests.Entry{Type: manifests.File, Object: d, Size: int64(len(f[p]))})
		}
	}
	return root, func(d manifests.Digest) ([]byte, error) { return objects[d], nil }
}

// split names the owner of each path, once it has checked what must hold of any
// division: it is repeatable, in order, and loses and repeats nothing.
func (f files) split(t *testing.T, checkout string) map[string]string {
	t.Helper()
	root, read := f.tree()
	shares, err := owners.Split(root, root.Stat(checkout), read)
	if err != nil {
		t.Fatal(err)
	}
	if again, _ := owners.Split(root, root.Stat(checkout), read); !reflect.DeepEqual(shares, again) {
		t.Error("a second split differs")
	}
	got := map[string]string{}
	var all []manifests.Entry
	for _, sh := range shares {
		sorted := slices.Clone(sh.Entries)
		if filetree.Sort(sorted); !reflect.DeepEqual(sorted, sh.Entries) || sh.Owner.Name == "" {
			t.Errorf("%s has no name, or is not in tree order", label(sh))
		}
		all = append(all, sh.Entries...)
		for _, e := range sh.Entries {
			got[string(e.Path)] = label(sh)
		}
	}
	if filetree.Sort(all); !reflect.DeepEqual(all, root.Flat()) {
		t.Errorf("the shares hold\n%v\nand the tree\n%v", all, root.Flat())
	}
	return got
}

func label(sh nix.Share) string {
	words := []string{string(sh.Owner.Kind), sh.Owner.Name, sh.Owner.Version, string(sh.Owner.Location)}
	if sh.Bytecode {
		words = append(words, "bytecode")
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

// want takes each owner with some of its paths.
func (f files) want(t *testing.T, owned map[string][]string) {
	t.Helper()
	got := f.split(t, "testbed")
	for owner, paths := range owned {
		for _, p := range paths {
			if got[p] != owner {
				t.Errorf("%s belongs to %q, want %q", p, got[p], owner)
			}
		}
	}
}
