package drift_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"reprise/internal/drift"
	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/store"
)

func save(t *testing.T, s *store.Store, doc manifests.Document) manifests.Digest {
	t.Helper()
	d, err := s.Save(doc)
	suitetest.Must(t, err)
	return d
}

// part has a file for each "path=content".
func part(t *testing.T, s *store.Store, o manifests.Owner, files ...string) manifests.Part {
	listing := new(manifests.Listing)
	for _, file := range files {
		path, content, _ := strings.Cut(file, "=")
		listing.Entries = append(listing.Entries, manifests.Entry{Path: manifests.Raw(path), Type: manifests.Symlink, Target: manifests.Raw(content)})
	}
	return manifests.Part{Owner: o, StorePath: manifests.StorePath{Listing: save(t, s, listing)}}
}

// between compares two sides that differ only in the given documents of one input.
func between(t *testing.T, s *store.Store, kind manifests.InputKind, a, b manifests.Document, detailed bool) string {
	t.Helper()
	var sides [2]drift.Side
	for i, doc := range []manifests.Document{a, b} {
		d, inputs := save(t, s, doc), manifests.Inputs{}
		for _, other := range inputs.Unknown() {
			inputs[other] = manifests.Sum(nil)
		}
		inputs[kind], sides[i] = d, drift.Side{Inputs: inputs, Environment: d}
	}
	found, err := drift.NewLister(s, s, map[[2]manifests.Digest]bool{{sides[0].Environment, sides[1].Environment}: detailed}).Between(sides[0], sides[1])
	suitetest.Must(t, err)
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s", d.Kind, d.Name, d.From, d.To))
	}
	return strings.Join(lines, "\n")
}

func TestEnvironments(t *testing.T) {
	s := suitetest.Store(t)
	pip := func(name, version, python string) manifests.Owner {
		return manifests.Owner{Kind: manifests.Pip, Name: name, Version: version, Location: manifests.Raw("/lib/python" + python + "/site-packages")}
	}
	etc, checkout := manifests.Owner{Kind: manifests.Rest, Name: "/etc"}, manifests.Owner{Kind: manifests.Checkout, Name: "repo"}
	many := []string{"repo/setup.py=2", "repo/.git/HEAD=", "repo/.git/index="}
	for i := range 20 {
		many = append(many, fmt.Sprintf("repo/build/lib/%d/x=", i))
	}
	// It looks like the JSON that the parts are cut at.
	const sly = `"parts":[],"root":,{"attributes":`
	a := &manifests.Environment{Config: manifests.Config{Repository: "/repo", Env: []string{"A=1", "SLY=" + sly}}, Parts: []manifests.Part{
		part(t, s, pip("up", "1", "3.9"), "up=1"), part(t, s, pip("gone", "1", "3.9")), part(t, s, pip("rebuilt", "1", "3.9"), "r=1"),
		part(t, s, pip(sly, "1", "3.9")), part(t, s, etc, "etc/a=1", "etc/same=1"), part(t, s, checkout, "repo/setup.py=1"),
	}}
	b := &manifests.Environment{Config: manifests.Config{Repository: "/repo", Env: []string{"A=", "SLY=" + sly}}, Parts: []manifests.Part{
		part(t, s, pip("up", "2", "3.11"), "up=2"), part(t, s, pip("new", "3", "3.9")), part(t, s, pip("rebuilt", "1", "3.9"), "r=2"),
		part(t, s, pip(sly, "1", "3.9")), part(t, s, etc, "etc/b=1", "etc/same=1"), part(t, s, checkout, many...),
	}}
	const packages = "pip|gone|1|\npip|new||3\npip|rebuilt|1|1\npip|up|1|2\nvariable|A|1|\"\"\n"
	want := packages + "file|/etc/a|link to 1|\nfile|/etc/b||link to 1\nfile|/repo/setup.py|link to 1|link to 2\nfolder|/repo/.git||\nfolder|/repo/build/lib||"
	if got := between(t, s, manifests.InputEnvironment, a, b, true); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	b.Parts[3].Attributes = manifests.Sum(nil)
	want = packages + "folder|/etc||\nfolder|/repo||\nattributes|" + drift.AttributesName + "||"
	if got := between(t, s, manifests.InputEnvironment, a, b, false); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOtherInputs(t *testing.T) {
	s := suitetest.Store(t)
	long := strings.Split("a b c d e f g h i j", " ")
	reversed := slices.Clone(long)
	slices.Reverse(reversed)
	for _, c := range []struct {
		kind manifests.InputKind
		a, b manifests.Document
		want string
	}{
		{manifests.InputTests, &manifests.Tests{FailToPass: []string{"x"}}, &manifests.Tests{Script: manifests.Sum(nil), PassToPass: []string{"x"}}, "|script||\ntest|x|fail_to_pass|pass_to_pass"},
		{manifests.InputTests, &manifests.Tests{Parser: "django"}, &manifests.Tests{Parser: "sympy", PassToPass: long}, "|parser|django|sympy\n|test lists||"},
		{manifests.InputTests, &manifests.Tests{PassToPass: long}, &manifests.Tests{PassToPass: reversed}, "|order of the test lists||"},
		{manifests.InputGrader, &manifests.Grader{Name: "g", Revision: 1}, &manifests.Grader{Name: "g", Revision: 2}, "|grader|g revision 1|g revision 2"},
		{manifests.InputSettings, &manifests.Settings{CPUs: 2, Level: "a"}, &manifests.Settings{CPUs: 1, Level: "b"}, "|cpus|2|1\n|level|a|b"},
	} {
		if got := between(t, s, c.kind, c.a, c.b, false); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}
