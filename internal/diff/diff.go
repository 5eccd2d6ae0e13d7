// Package diff applies a unified diff in memory, for images that have no git.
// Like `git apply`, it needs each hunk's context to match exactly, lets a hunk
// lie at another line than it says, and changes all files or none.
package diff

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"syscall"

	"reprise/internal/filetree"
)

// A few lines of a patch can copy a large file many times, and all of it is held
// in memory. These limits are far above what real patches need.
const (
	maxWritten = 512 << 20  // bytes, in all
	maxLines   = 10_000_000 // in one file
)

// File is a regular file, or a symbolic link whose Data is its target.
type File struct {
	Data []byte
	Mode fs.FileMode
}

// Changes maps a relative path to its new content, or to nil for a deletion.
type Changes map[string]*File

// RejectError means that the patch is malformed or does not fit.
type RejectError struct{ Reason string }

func (e *RejectError) Error() string { return e.Reason }

func reject(format string, args ...any) error {
	return &RejectError{fmt.Sprintf(format, args...)}
}

// Apply works out what a patch changes. read returns nil for a file that does
// not exist, and an error that is syscall.EISDIR for a folder. Its other errors
// are passed on. No path that it is given leads through a symbolic link.
func Apply(patch []byte, read func(path string) (*File, error)) (Changes, error) {
	sections, err := parse(string(patch))
	if err != nil {
		return nil, err
	}
	a := &applier{read: read, changes: Changes{}, leaving: map[string]bool{}, emptied: map[string]bool{}}
	for _, s := range sections {
		if s.IsDelete || s.IsRename {
			a.leaving[s.OldName] = true
			for _, dir := range folders(s.OldName) {
				a.emptied[dir] = true
			}
		}
	}
	for _, s := range sections {
		if err := a.apply(s); err != nil {
			return nil, err
		}
	}
	if err := a.checkFolders(); err != nil {
		return nil, err
	}
	return a.changes, nil
}

type applier struct {
	read    func(string) (*File, error)
	changes Changes
	written int
	// leaving holds the paths that any section deletes or renames, and emptied
	// their folders. As in git, another section may take such a path, even an earlier one.
	leaving, emptied map[string]bool
}

func (a *applier) apply(s section) error {
	old, err := a.source(&s)
	if err != nil {
		return err
	}
	if !s.IsDelete && (s.IsNew || s.NewName != s.OldName) {
		if err := a.checkFree(s.NewName); err != nil {
			return err
		}
	}
	result := &File{}
	if result.Mode, err = newMode(s, old.Mode); err == nil {
		result.Data, err = newContent(s, old.Data)
	}
	if err != nil {
		return reject("%s: %v", s.name(), err)
	}
	if a.written += len(result.Data); a.written > maxWritten {
		return reject("the patch writes more than the limit of %d bytes", maxWritten)
	}
	if _, taken := a.changes[s.OldName]; s.IsDelete || s.IsRename && !taken {
		a.changes[s.OldName] = nil
	}
	if !s.IsDelete {
		a.changes[s.NewName] = result
	}
	return nil
}

// source returns the file that a section starts from. A rename or a copy starts
// from the original, whatever earlier sections did to it.
func (a *applier) source(s *section) (old *File, err error) {
	if !s.IsNew {
		var changed bool
		if old, changed = a.changes[s.OldName]; !changed || s.IsRename || s.IsCopy {
			old, err = a.original(s.OldName)
		}
		s.IsNew = old == nil && !changed && s.mayCreate()
	}
	switch {
	case errors.Is(err, syscall.EISDIR):
		return nil, reject("%s: not a file", s.OldName)
	case err != nil:
		return nil, err
	case s.IsNew:
		return &File{}, nil
	case old == nil:
		return nil, reject("%s: no such file", s.OldName)
	}
	return old, nil
}

func (a *applier) checkFree(name string) error {
	existing, err := a.original(name)
	if errors.Is(err, syscall.EISDIR) {
		if a.emptied[name] {
			return nil
		}
		return reject("%s: a folder is in the way", name)
	}
	if existing != nil && !a.leaving[name] {
		return reject("%s: already exists", name)
	}
	return err
}

// original reads a file as it was before the patch.
func (a *applier) original(name string) (*File, error) {
	isGit := func(name string) bool { return strings.EqualFold(name, ".git") }
	if filetree.CheckPath(name) != nil || slices.ContainsFunc(strings.Split(name, "/"), isGit) {
		return nil, reject("%.200q is not a path in the repository", name)
	}
	for _, dir := range folders(name) {
		// A folder gives an error. Any other failure recurs when the file itself is read.
		switch f, err := a.read(dir); {
		case err != nil:
		case f != nil && !a.leaving[dir]:
			return nil, reject("%s: %s is not a folder", name, dir)
		case f != nil:
			return nil, nil
		}
	}
	return a.read(name)
}

// checkFolders refuses a patch that writes below a file or link of its own making.
func (a *applier) checkFolders() error {
	for _, name := range slices.Sorted(maps.Keys(a.changes)) {
		for _, dir := range folders(name) {
			if a.changes[name] != nil && a.changes[dir] != nil {
				return reject("%s: %s is not a folder", name, dir)
			}
		}
	}
	return nil
}

// folders lists the folders that lead to a path, outermost first.
func folders(name string) (dirs []string) {
	for i := range len(name) {
		if name[i] == '/' {
			dirs = append(dirs, name[:i])
		}
	}
	return dirs
}
