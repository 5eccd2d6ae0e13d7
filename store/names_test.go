package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"reprise/manifests"
	"reprise/store"
)

func TestLookupByNameOrDigest(t *testing.T) {
	s := fresh(t)
	suite := suiteOf(t, s, put(t, s, "x"))
	e := publish(t, s, "lite", suite)
	if e.Kind != manifests.FormatSuite || e.Digest != suite.Digest() {
		t.Errorf("got %+v", e)
	}
	if run := publish(t, s, "empty", new(manifests.Run)); !run.Digest.IsZero() {
		t.Errorf("an empty run has the digest %s", run.Digest)
	}
	for _, ref := range []string{e.Digest.String(), e.Digest.Hex(), e.Digest.Hex()[:12], e.Manifest.String()[:19]} {
		if got, err := s.Lookup(ref); got != e || err != nil {
			t.Errorf("%s: got %+v, %v", ref, got, err)
		}
	}
	for _, ref := range []string{"", "other", "../format.json", "sha256:", e.Digest.Hex()[:11], "000000000000"} {
		if _, err := s.Lookup(ref); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%q: got %v", ref, err)
		}
	}
}

func TestRemove(t *testing.T) {
	s := fresh(t)
	suite := suiteOf(t, s)
	publish(t, s, "a", suite)
	publish(t, s, "b", suite)
	_, err := s.Remove(suite.Digest().String())
	wantError(t, err, "remove one by name")

	c := claim(t, s, "a")
	_, err = s.Remove("a")
	wantError(t, err, "in use")
	c.Release()

	overwrite(t, filepath.Join(s.Dir(), "names/a"), "{")
	for _, c := range [][2]string{{"a", "a"}, {suite.Digest().String(), "b"}} {
		if name, err := s.Remove(c[0]); name != c[1] || err != nil {
			t.Errorf("got %q, %v", name, err)
		}
	}
	if _, err := s.Remove("a"); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestClaims(t *testing.T) {
	s := fresh(t)
	for _, name := range []string{"", ".", "..", "a/b", "-a", "a\n", "sha256:00", strings.Repeat("a", 129)} {
		_, err := s.Claim(name)
		wantError(t, err, "is not a name")
	}
	c := claim(t, s, "a")
	_, err := open(t, s.Dir()).Claim("a")
	wantError(t, err, `the name "a" is in use`)

	var got manifests.Suite
	if found, err := c.Current(manifests.FormatSuite, &got); found || err != nil {
		t.Errorf("got %v, %v", found, err)
	}
	wantError(t, c.Publish(new(manifests.Tests)), "only a suite or a run")
	must(t, c.Publish(suiteOf(t, s)))
	if found, err := c.Current(manifests.FormatSuite, &got); !found || err != nil || got.Find("a") == nil {
		t.Errorf("got %v, %v", found, err)
	}
	if _, err := c.Current(manifests.FormatRun, new(manifests.Run)); !errors.Is(err, store.ErrInUse) {
		t.Errorf("got %v", err)
	}
	c.Release()
	claim(t, s, "a").Release()
}

func journal(t testing.TB, s *store.Store, name string) []manifests.Ref {
	t.Helper()
	refs, err := s.Journal(name)
	must(t, err)
	return refs
}

func TestAJournalSurvivesATornLine(t *testing.T) {
	s := fresh(t)
	c := claim(t, s, "run")
	defer c.Release()
	first, last := logged(put(t, s, "first")), logged(put(t, s, "last"))
	must(t, c.Append(manifests.FormatResult, first))
	path := filepath.Join(s.Dir(), "journals/run")
	line, err := os.ReadFile(path)
	must(t, err)
	for cut := range line {
		overwrite(t, path, string(line)+string(line[:cut])+strings.Repeat("\x00", cut%2))
		must(t, c.Append(manifests.FormatResult, last))
		if refs := journal(t, s, "run"); len(refs) != 2 || refs[0].Digest != save(t, s, first) || refs[1].Digest != save(t, s, last) {
			t.Fatalf("cut at %d: got %v", cut, refs)
		}
	}
	wantError(t, c.Append(manifests.FormatInstance, last), "is not a reprise.instance document")
	must(t, c.Publish(new(manifests.Run)))
	if refs := journal(t, s, "run"); len(refs) != 0 {
		t.Errorf("after Publish: got %v", refs)
	}
}

func TestWorkersShareAJournal(t *testing.T) {
	s := fresh(t)
	c := claim(t, s, "run")
	defer c.Release()
	var g errgroup.Group
	for i := range 20 {
		g.Go(func() error {
			return c.Append(manifests.FormatStatement, &manifests.Statement{Text: strconv.Itoa(i % 5)})
		})
	}
	must(t, g.Wait())
	if refs := journal(t, s, "run"); len(refs) != 20 {
		t.Errorf("got %d lines", len(refs))
	}
	wantValid(t, s)
}
