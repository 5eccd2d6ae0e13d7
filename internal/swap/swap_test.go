package swap_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"reprise/internal/drift"
	"reprise/internal/filetree"
	"reprise/internal/owners"
	"reprise/internal/suitetest"
	"reprise/internal/swap"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

// files maps a path to its content. "->X" is a symbolic link, "=PATH" a hard link
// to an earlier path, and a content that ends in "@" has a later time.
type files map[string]string

func (f files) pip(python, name, version string, paths ...string) files {
	prefix, python := path.Split(python)
	site := prefix + "lib/python" + python + "/site-packages/"
	info := site + name + "-" + version + ".dist-info/"
	f[info+"METADATA"], f[info+"RECORD"] = "Name: "+name+"\nVersion: "+version+"\n", strings.Join(paths, "\n")
	for _, p := range paths {
		f[site+p] = name + version
	}
	return f
}

func side(t *testing.T, s *store.Store, f files, env ...string) drift.Side {
	t.Helper()
	root, inodes := filetree.New(), map[string]*manifests.Entry{}
	f["repo/file"] = "x"
	for _, path := range slices.Sorted(maps.Keys(f)) {
		dir, names := root, strings.Split(path, "/")
		for _, name := range names[:len(names)-1] {
			dir = dir.Set(name, &manifests.Entry{Type: manifests.Dir, Mode: 0o755})
		}
		text, later := strings.CutSuffix(f[path], "@")
		object, err := s.Put([]byte(text))
		suitetest.Must(t, err)
		inodes[path] = &manifests.Entry{Type: manifests.File, Mode: 0o644, Object: object, Size: int64(len(text))}
		if target, ok := strings.CutPrefix(text, "->"); ok {
			inodes[path] = &manifests.Entry{Type: manifests.Symlink, Mode: 0o777, Target: manifests.Raw(target)}
		} else if first := inodes[strings.TrimPrefix(text, "=")]; first != nil {
			inodes[path] = first
		}
		if later {
			inodes[path].Mtime = 1
		}
		dir.Set(names[len(names)-1], inodes[path])
	}
	shares, err := owners.Split(root, root.Stat("repo"), s.Bytes)
	suitetest.Must(t, err)
	doc, err := nix.AddEnvironment(t.Context(), s, manifests.Config{Repository: "/repo", Env: env}, shares)
	suitetest.Must(t, err)
	d, err := s.Save(doc)
	suitetest.Must(t, err)
	inputs := manifests.Inputs{manifests.InputEnvironment: doc.Digest}
	for _, kind := range inputs.Unknown() {
		inputs[kind] = manifests.Sum(nil)
	}
	return drift.Side{Inputs: inputs, Environment: d}
}

func open(t *testing.T, s *store.Store, a, b drift.Side) *swap.Pair {
	t.Helper()
	pair, err := swap.Open(s, a, b)
	suitetest.Must(t, err)
	return pair
}

func leaves(suspects []*swap.Suspect) (all []*swap.Suspect) {
	for _, s := range suspects {
		if all = append(all, leaves(s.Parts)...); len(s.Parts) == 0 {
			all = append(all, s)
		}
	}
	return all
}

func TestWhatMovesTogether(t *testing.T) {
	s := suitetest.Store(t)
	for name, c := range map[string]struct {
		a, b files
		want string
	}{
		"an upgrade": {
			files{}.pip("3.9", "x", "1", "x/a.py").pip("3.9", "same", "1", "s.py"),
			files{}.pip("3.9", "x", "2", "x/b.py").pip("3.9", "same", "1", "s.py"), "pip:x[x]",
		},
		"a file that changes hands": {
			files{}.pip("3.9", "x", "1", "x.py", "shared.py").pip("3.9", "y", "1", "y.py").pip("3.9", "z", "1", "z.py"),
			files{}.pip("3.9", "x", "2", "x.py").pip("3.9", "y", "2", "y.py", "shared.py").pip("3.9", "z", "2", "z.py"), "pip:x[x y] pip:z[z]",
		},
		"another interpreter": {
			files{"lib/python3.9/site-packages/easy.pth": "p"}.pip("3.9", "python", "3.9", "os.py").pip("3.9", "c", "1", "c.cpython-39-x.so").pip("3.9", "gone", "1").pip("2.7", "old", "1"),
			files{"lib/python3.11/site-packages/easy.pth": "p"}.pip("3.11", "python", "3.11", "os.py").pip("3.11", "c", "1", "c.cpython-311-x.so").pip("2.7", "old", "2"),
			"pip:python[python gone] pip:old[old]",
		},
		"an interpreter in another prefix": {
			files{}.pip("base/3.9", "python", "3.9", "os.py").pip("base/envs/x/3.11", "same", "1"),
			files{"base/envs/x/lib/python3.11/site\t.py": ""}.pip("base/3.11", "python", "3.11", "os.py").pip("base/envs/x/3.11", "same", "1").pip("base/envs/x/3.11", "new", "1"),
			"pip:new[new] pip:python[python] /base/envs/x/lib/python3.11/site%09.py[/base/envs/x/lib/python3.11/site\t.py]",
		},
		"times and bytecode": {
			files{"etc/f": "1", "lib/python3.9/site-packages/__pycache__/x.cpython-39.pyc": "1"}.pip("3.9", "x", "1", "x.py"),
			files{"etc/f": "1@", "lib/python3.9/site-packages/__pycache__/x.cpython-39.pyc": "2"}.pip("3.9", "x", "1", "x.py"),
			"attributes:/etc/f[/etc/f] attributes:/lib/python3.9/site-packages/__pycache__/x.cpython-39.pyc[/lib/python3.9/site-packages/__pycache__/x.cpython-39.pyc]",
		},
	} {
		var got []string
		for _, leaf := range leaves(open(t, s, side(t, s, c.a), side(t, s, c.b)).Inputs) {
			var members []string
			for _, d := range leaf.Differences {
				members = append(members, d.Name)
			}
			got = append(got, fmt.Sprint(leaf.Name, members))
		}
		if got := strings.ReplaceAll(strings.Join(got, " "), " [", "["); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestASwappedPackageKeepsItsStorePath(t *testing.T) {
	s := suitetest.Store(t)
	build := func(x, y string) drift.Side {
		return side(t, s, files{}.pip("3.9", "x", x, "x/same.py", "x/v"+x+"/new.py").pip("3.9", "y", y, "y.py"))
	}
	pair := open(t, s, build("1", "1"), build("2", "2"))
	mix, err := pair.Mix(t.Context(), swap.Of(pair.Find("x")...))
	suitetest.Must(t, err)
	var got, want manifests.Environment
	suitetest.Must(t, s.Load(mix.Environment, &got))
	suitetest.Must(t, s.Load(build("2", "1").Environment, &want))
	if got.Digest != want.Digest || got.Root.Path != want.Root.Path {
		t.Errorf("got %+v\nwant %+v", got.Parts, want.Parts)
	}
}

func randomFiles(rng *rand.Rand) files {
	f := files{}
	for _, top := range []string{"a", "a-b", "etc", "repo/d"} {
		for _, below := range [][]string{nil, {""}, {"/x", "/y"}, {"/x/deep", "/z"}}[rng.IntN(4)] {
			f[top+below] = []string{"1", "2", "1@", "->etc", "=a", "=a/x"}[rng.IntN(6)]
		}
	}
	for _, name := range []string{"p", "q"} {
		if v := rng.IntN(3); v > 0 {
			f.pip("3.9", name, fmt.Sprint(v), name+"/m.py", []string{"shared.py", name + ".pth"}[rng.IntN(2)])
		}
	}
	return f
}

func TestEveryMixIsATreeAndNoDifferenceIsLeftOut(t *testing.T) {
	s, rng := suitetest.Store(t), rand.New(rand.NewPCG(7, 8))
	for range 15 {
		a, b := side(t, s, randomFiles(rng), "V=1", "W=1"), side(t, s, randomFiles(rng), "V=1", "W=2", "X=")
		pair := open(t, s, a, b)
		all := leaves(pair.Inputs)
		for range 3 {
			some := slices.DeleteFunc(slices.Clone(all), func(*swap.Suspect) bool { return rng.IntN(2) == 0 })
			mix, err := pair.Mix(t.Context(), swap.Of(some...))
			suitetest.Must(t, err)
			var env manifests.Environment
			suitetest.Must(t, s.Load(mix.Environment, &env))
			_, err = nix.Tree(s, &env)
			suitetest.Must(t, err)

			var named swap.Set
			for _, suspect := range pair.Cover(swap.Of(some...)) {
				named = named.Plus(swap.Of(pair.Find(suspect.Name)...))
			}
			if !named.Equal(swap.Of(some...)) {
				t.Fatal("the names of a set find another one")
			}
		}
		// Taking all but one variable must leave just that between the mix and B.
		mix, err := pair.Mix(t.Context(), pair.All().Minus(swap.Of(pair.Find("variable:W")...)))
		suitetest.Must(t, err)
		if left := leaves(open(t, s, mix, b).Inputs); len(left) != 1 || left[0].Name != "variable:W" {
			t.Fatalf("%d differences are left, the last being %s", len(left), left[len(left)-1].Name)
		}
	}
}
