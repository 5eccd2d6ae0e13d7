package store_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"reprise/manifests"
	"reprise/store"
)

func TestGCRemovesWhatUsageCallsUnneeded(t *testing.T) {
	s := fresh(t)
	shared, own, loose := put(t, s, "shared"), put(t, s, "own"), put(t, s, "loose")
	publish(t, s, "a", suiteOf(t, s, shared))
	publish(t, s, "b", suiteOf(t, s, shared, own))
	_, err := s.Remove("b")
	must(t, err)
	before, err := s.Usage(t.Context())
	must(t, err)

	c := collect(t, s)
	if c.Objects != 4 || c.Bytes != before.UnneededBytes || c.Busy || !has(s, shared) || has(s, own) || has(s, loose) {
		t.Errorf("got %+v after %+v", c, before)
	}
	after, err := s.Usage(t.Context())
	if err != nil || before.Objects != 7 || after.Objects != 3 || after.UnneededBytes != 0 || after.TotalBytes != before.TotalBytes-c.Bytes {
		t.Errorf("went from %+v to %+v, %v", before, after, err)
	}
	wantValid(t, s)
}

func TestGCRemovesWhatAKilledFirstCommandLeft(t *testing.T) {
	s := fresh(t)
	left := filepath.Join(s.Dir(), ".partial-ABC")
	must(t, os.WriteFile(left, nil, 0o644))
	collect(t, s)
	if _, err := os.Lstat(left); err == nil {
		t.Error("it is still there")
	}
	wantValid(t, open(t, s.Dir()))
}

func TestGCHonoursLeases(t *testing.T) {
	t.Parallel()
	s := fresh(t)
	other := open(t, s.Dir())
	d := put(t, other, "not yet named")
	scratch, err := other.Scratch()
	must(t, err)
	if c := collect(t, s); !c.Busy || !has(s, d) {
		t.Errorf("got %+v", c)
	}
	list(t, scratch)
	if c := collect(t, other); !c.Busy {
		t.Errorf("a busy collection gave up its own lease: %+v", c)
	}
	must(t, other.Close())
	if c := collect(t, s); c.Busy || has(s, d) {
		t.Errorf("got %+v", c)
	}
}

func TestGCKeepsWhatJournalsList(t *testing.T) {
	s := fresh(t)
	publish(t, s, "published", new(manifests.Run))
	for _, name := range []string{"published", "never-published"} {
		log := put(t, s, name)
		c := claim(t, s, name)
		must(t, c.Append(manifests.FormatResult, logged(log)))
		c.Release()
		if collect(t, s); !has(s, log) || len(journal(t, s, name)) != 1 {
			t.Errorf("%s: the work of a killed command is gone", name)
		}
		_, err := s.Remove(name)
		must(t, err)
		if collect(t, s); has(s, log) {
			t.Errorf("%s: its log outlives it", name)
		}
	}
}

func TestGCRemovesNothingWhileItCannotTellWhatIsNeeded(t *testing.T) {
	editName := func(old, changed string) func(*store.Store, *manifests.Suite) {
		return func(s *store.Store, _ *manifests.Suite) {
			path := filepath.Join(s.Dir(), "names/a")
			data, err := os.ReadFile(path)
			must(t, err)
			overwrite(t, path, strings.Replace(string(data), old, changed, 1))
		}
	}
	for want, damage := range map[string]func(*store.Store, *manifests.Suite){
		"is damaged": func(s *store.Store, suite *manifests.Suite) {
			overwrite(t, objectPath(s, suite.Instances[0].TestsPath.Listing), "{}")
		},
		"is missing": func(s *store.Store, suite *manifests.Suite) { must(t, os.Remove(objectPath(s, save(t, s, suite)))) },
		"reprise.listing has format version 2": func(s *store.Store, suite *manifests.Suite) {
			suite.Instances[0].TestsPath.Listing = put(t, s, `{"format":"reprise.listing","version":2}`)
			publish(t, s, "a", suite)
		},
		`read the name "a"`:                 editName("{", ""),
		"points to no suite or run":         editName(`"kind"`, `"kinf"`),
		"reprise.name has format version 2": editName(`"version":1`, `"version":2`),
	} {
		s := fresh(t)
		file, loose := put(t, s, "file"), put(t, s, "loose")
		suite := suiteOf(t, s, file)
		publish(t, s, "a", suite)
		damage(s, suite)
		_, err := s.GC(t.Context())
		wantError(t, err, want)
		if found := problems(t, s); !has(s, file) || !has(s, loose) || len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: objects are gone, or check gives %v", want, found)
		}
	}
}

func TestOptionalObjectsAreKeptButNotNeeded(t *testing.T) {
	s := fresh(t)
	file := put(t, s, "only in a layer")
	layer := suiteOf(t, s, file).Instances[0].TestsPath.Listing
	suite := suiteOf(t, s)
	suite.Instances[0].Image.Layers = []manifests.Digest{layer}
	publish(t, s, "a", suite)
	if collect(t, s); !has(s, file) {
		t.Error("a layer was collected")
	}
	overwrite(t, objectPath(s, layer), "")
	if c := collect(t, s); c.Objects != 2 {
		t.Errorf("got %+v", c)
	}
	wantValid(t, s)
}

func TestCheckNamesEachProblemAndWhoNeedsIt(t *testing.T) {
	s := fresh(t)
	shared, own, loose := put(t, s, "shared"), put(t, s, "own"), put(t, s, "loose")
	publish(t, s, "a", suiteOf(t, s, shared))
	publish(t, s, "b", suiteOf(t, s, shared, own))
	overwrite(t, objectPath(s, shared), "x")
	overwrite(t, objectPath(s, loose), "x")
	must(t, os.Remove(objectPath(s, own)))
	want := map[manifests.Digest][]string{shared: {"a", "b"}, own: {"b"}, loose: {}}
	report, err := s.Check(t.Context())
	if err != nil || report.Names != 2 || report.Objects != 6 || len(report.Problems) != len(want) {
		t.Fatalf("got %+v, %v", report, err)
	}
	for _, p := range report.Problems {
		if !slices.Equal(p.Names, want[p.Object]) || !strings.Contains(p.Message, p.Object.String()) {
			t.Errorf("got %+v", p)
		}
	}
}

func TestCheckFindsANameThatShowsAnotherDigest(t *testing.T) {
	s := fresh(t)
	e := publish(t, s, "a", suiteOf(t, s))
	path := filepath.Join(s.Dir(), "names/a")
	data, err := os.ReadFile(path)
	must(t, err)
	overwrite(t, path, strings.NewReplacer(e.Digest.Hex(), manifests.Sum(nil).Hex(), `"check"`, `"unchecked"`).Replace(string(data)))
	if found := problems(t, s); len(found) != 1 || !strings.Contains(found[0].Message, e.Digest.String()) {
		t.Errorf("got %v", found)
	}
}

func TestUsageCountsScratchSpaceOnce(t *testing.T) {
	for _, local := range []string{"", t.TempDir()} {
		s, err := store.OpenWith(t.Context(), t.TempDir(), store.Options{Local: local})
		must(t, err)
		dir, err := s.LocalScratch()
		must(t, err)
		must(t, os.WriteFile(filepath.Join(dir, "file"), make([]byte, 1<<20), 0o644))
		if u, err := s.Usage(t.Context()); err != nil || u.ScratchBytes>>20 != 1 {
			t.Errorf("with the local folder %q: got %+v, %v", local, u, err)
		}
		must(t, s.Close())
	}
}
