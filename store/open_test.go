package store_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"reprise/manifests"
	"reprise/store"
)

func snapshot(t *testing.T, dir string) (out string) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			out += fmt.Sprintln(path, info.Mode(), info.Size(), info.ModTime())
		}
		return err
	}))
	return out
}

func TestOtherFoldersAreRefusedAndUntouched(t *testing.T) {
	for _, c := range []struct {
		files map[string]string
		want  string
	}{
		{map[string]string{"thesis.tex": "x"}, `not a store, and is not empty: it holds "thesis.tex"`},
		{map[string]string{"objects/chair": "x"}, "not a store"},
		{map[string]string{"lease": "The tenant shall"}, "not a store"},
		{map[string]string{"lease": "", "notes": "x"}, "not a store"},
		{map[string]string{".partial-download": "x"}, "not a store"},
		{map[string]string{"format.json": `{"indent":2}`}, "not a store"},
		{map[string]string{"format.json": `{"format":"reprise.store","version":2}`}, "version 2, and this reprise reads up to version 1"},
	} {
		dir := t.TempDir()
		must(t, os.Chmod(dir, 0o755))
		for name, text := range c.files {
			path := filepath.Join(dir, name)
			must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)))
		}
		before := snapshot(t, dir)
		_, err := store.Open(t.Context(), dir)
		wantError(t, err, c.want)
		if after := snapshot(t, dir); after != before {
			t.Errorf("the folder went from\n%sto\n%s", before, after)
		}
	}
}

func TestAHalfMadeStoreIsFinished(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(
		os.Mkdir(dir+"/lost+found", 0o700), os.WriteFile(dir+"/lease", nil, 0o644),
		os.Mkdir(dir+"/objects", 0o755), os.WriteFile(dir+"/.partial-1", []byte("{"), 0o600)))
	put(t, open(t, dir), "x")
}

func TestAStoreIsPrivateAndUsableUnderAnyUmask(t *testing.T) {
	for _, umask := range []int{0, 0o022, 0o077, 0o277, 0o777} {
		dir := filepath.Join(t.TempDir(), "a/b/store")
		func() {
			defer syscall.Umask(syscall.Umask(umask))
			for range 2 {
				s := open(t, dir)
				d := put(t, s, "x")
				publish(t, s, "suite", suiteOf(t, s, d))
				c := claim(t, s, "run")
				must(t, c.Append(manifests.FormatResult, logged(d)))
				c.Release()
				s.Remember("key", d, 1)
				tree, err := s.Tree(t.Context(), "key", anyTree, func(string) (int64, error) { return 1, nil })
				must(t, err)
				tree.Release()
				must(t, s.Close())
			}
		}()
		must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			mode := info.Mode().Perm()
			if path == dir && mode != 0o700 || info.IsDir() && mode&0o700 != 0o700 || mode&0o422 != 0o400 {
				t.Errorf("umask %o: %s has mode %o", umask, path, mode)
			}
			return nil
		}))
	}
}

func TestAStoreThatWasSharedOnPurposeStaysSo(t *testing.T) {
	dir := fresh(t).Dir()
	must(t, os.Chmod(dir, 0o750))
	open(t, dir)
	if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("got %v, %v", info, err)
	}
}
