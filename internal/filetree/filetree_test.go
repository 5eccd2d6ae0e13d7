package filetree_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/internal/filetree"
	"reprise/manifests"
)

type entry = manifests.Entry

func dir(path manifests.Raw) entry  { return entry{Path: path, Type: manifests.Dir} }
func file(path manifests.Raw) entry { return entry{Path: path, Type: manifests.File} }
func symlink(path, target manifests.Raw) entry {
	return entry{Path: path, Type: manifests.Symlink, Target: target}
}
func linked(path, first manifests.Raw) entry {
	return entry{Path: path, Type: manifests.File, Link: first}
}

// listing is in tree order.
func listing() []entry {
	return []entry{
		dir("."), file("-"), dir("a"), dir("a/b"), linked("a/b/f", "a/b/f"), symlink("a/root", "/"), symlink("a/up", "../../.."),
		linked("a-b", "a/b/f"), symlink("dangling", "x/y"), symlink("deep", "a/b"), symlink("loop", "loop"), file("\xff"),
	}
}

func build(t *testing.T) *filetree.Node {
	root, err := filetree.FromEntries(listing())
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func pathOf(n *filetree.Node) string {
	if n == nil {
		return ""
	}
	return n.Path()
}

func TestFlatAndSortAgree(t *testing.T) {
	if got := build(t).Flat(); !reflect.DeepEqual(got, listing()) {
		t.Errorf("Flat gives %v", got)
	}
	entries := listing()
	slices.Reverse(entries)
	if filetree.Sort(entries); !reflect.DeepEqual(entries, listing()) {
		t.Errorf("Sort gives %v", entries)
	}
}

func TestResolving(t *testing.T) {
	for _, tc := range []struct{ path, stat, lstat, mkdir string }{
		{"", "/", "/", "/"},
		{"../../a//./b/", "/a/b", "/a/b", "/a/b"},
		{"deep", "/a/b", "/deep", "/a/b"},
		{"deep/..", "/a", "/a", "/a"},
		{"a/root/a/up/deep/f", "/a/b/f", "/a/b/f", ""},
		{"a-b/", "", "", ""},
		{"a-b/..", "", "", ""},
		{"loop", "", "/loop", ""},
		{"dangling/z", "", "", "/x/y/z"},
		{"none/../deep/new", "", "", "/a/b/new"},
		{"none/deep", "", "", "/none/deep"},
		{strings.Repeat("a/root/", 40), "/", "/", "/"},
		{strings.Repeat("a/root/", 41), "", "", ""},
		{strings.Repeat("n", 256), "", "", ""},
	} {
		root := build(t)
		got := []string{pathOf(root.Stat(tc.path)), pathOf(root.Lstat(tc.path)), pathOf(root.MkdirAll(tc.path))}
		if want := []string{tc.stat, tc.lstat, tc.mkdir}; !slices.Equal(got, want) {
			t.Errorf("%.40q: Stat, Lstat and MkdirAll give %q, want %q", tc.path, got, want)
		}
	}
	if a := build(t).Stat("a"); pathOf(a.Stat("b")) != "/a/b" || pathOf(a.Lstat("/deep")) != "/deep" || a.Stat("none").Stat("/a") != nil {
		t.Error("a path is not taken from the node that it is asked of")
	}
}

func TestImpossibleListings(t *testing.T) {
	unequal := linked("g", "f")
	unequal.Object = manifests.Sum(nil)
	for name, entries := range map[string][]entry{
		"dots":               {file("../f")},
		"absolute":           {file("/f")},
		"no name":            {file("")},
		"nul":                {file("a\x00")},
		"repeated":           {file("f"), file("f")},
		"second root":        {dir("."), dir(".")},
		"file as root":       {file(".")},
		"no parent":          {file("a/f")},
		"through a link":     {dir("a"), symlink("l", "a"), file("l/f")},
		"whiteout":           {{Path: "w", Type: manifests.Whiteout}},
		"link to outside":    {linked("f", "../g")},
		"link to later":      {linked("f", "g"), linked("g", "g")},
		"link to other data": {linked("f", "f"), unequal},
		"linked folder":      {{Path: "d", Type: manifests.Dir, Link: "d"}},
	} {
		if _, err := filetree.FromEntries(entries); err == nil {
			t.Errorf("%s: got no error", name)
		}
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]bool{"a": true, "a/b": true, "ab": false, "": false} {
		if filetree.Within(path, "a") != want {
			t.Errorf("%q: want %v", path, want)
		}
	}
}

// Whatever a link says, what is made through it is a tree that Linux can hold.
func FuzzMkdirAll(f *testing.F) {
	f.Add("/a/../x", "l/y")
	f.Add("l/\x00", "deep/../../l")
	f.Fuzz(func(t *testing.T, target, path string) {
		root, link := build(t), symlink("", manifests.Raw(target))
		root.Set("l", &link)
		made := root.MkdirAll(path)
		if found := root.Stat(path); found.IsDir() && made != nil && found != made {
			t.Errorf("made %s, found %s", made.Path(), found.Path())
		}
		if _, err := filetree.FromEntries(root.Flat()); err != nil {
			t.Error(err)
		}
	})
}
