// Package diff applies a unified diff in memory, for images that have no git.
// Like `git apply`, it needs each hunk's context to match exactly, lets a hunk
// lie at another line than it says, and changes all files or none.
package diff

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"reprise/internal/filetree"
	"reprise/manifests"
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

// gitSymlink is the mode that git gives a symbolic link.
const gitSymlink = 0o120000

var gitHeader = regexp.MustCompile(`(?m)^diff --git `)

// Apply works out what a patch changes. read returns nil for a file that does
// not exist; its errors are passed on.
func Apply(patch []byte, read func(path string) (*File, error)) (Changes, error) {
	files, _, err := gitdiff.Parse(bytes.NewReader(patch))
	if err != nil {
		return nil, reject("%s", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	if len(files) == 0 {
		return nil, reject("the patch holds no diff")
	}
	changes := Changes{}
	current := func(path string) (*File, error) {
		if filetree.CheckPath(path) != nil || slices.Contains(strings.Split(path, "/"), ".git") {
			return nil, reject("%q is not a path in the repository", path)
		}
		if f, changed := changes[path]; changed {
			return f, nil
		}
		return read(path)
	}
	for _, f := range files {
		// The parser strips a/ and b/ only below a git header.
		if !gitHeader.Match(patch) {
			f.OldName, f.NewName = stripOne(f.OldName), stripOne(f.NewName)
		}
		if err := applyFile(f, current, changes); err != nil {
			return nil, err
		}
	}
	return changes, nil
}

func stripOne(path string) string { return path[strings.IndexByte(path, '/')+1:] }

func applyFile(f *gitdiff.File, current func(string) (*File, error), changes Changes) (err error) {
	old := &File{Mode: 0o644}
	if !f.IsNew {
		if old, err = current(f.OldName); err != nil {
			return err
		} else if old == nil {
			return reject("%s: no such file", f.OldName)
		}
	}
	if !f.IsDelete && f.NewName != f.OldName {
		if existing, err := current(f.NewName); err != nil {
			return err
		} else if existing != nil {
			return reject("%s: already exists", f.NewName)
		}
	}
	result := &File{Mode: old.Mode}
	if result.Data, err = patchContent(f, old.Data); err == nil && f.IsDelete && len(result.Data) > 0 {
		err = errors.New("the file holds more than the patch deletes")
	}
	if err != nil {
		return reject("%s: %v", max(f.OldName, f.NewName), err)
	}
	if f.NewMode == gitSymlink {
		result.Mode = fs.ModeSymlink
	} else if f.NewMode != 0 {
		result.Mode = f.NewMode.Perm()
	}
	if f.IsDelete || f.IsRename {
		changes[f.OldName] = nil
	}
	if !f.IsDelete {
		changes[f.NewName] = result
	}
	return nil
}

func patchContent(f *gitdiff.File, old []byte) ([]byte, error) {
	if f.IsBinary {
		var out bytes.Buffer
		err := gitdiff.Apply(&out, bytes.NewReader(old), f, gitdiff.WithMaxBinaryFragmentBytes(manifests.MaxPatchSize))
		return out.Bytes(), err
	}
	lines := slices.Collect(strings.Lines(string(old)))
	var out []string
	done := 0
	for i, hunk := range f.TextFragments {
		var before, after []string
		for _, line := range hunk.Lines {
			if line.Old() {
				before = append(before, line.Line)
			}
			if line.New() {
				after = append(after, line.Line)
			}
		}
		at := locate(lines, before, done, hunk)
		if at < 0 {
			return nil, fmt.Errorf("hunk %d does not match near line %d", i+1, hunk.OldPosition)
		}
		out = append(append(out, lines[done:at]...), after...)
		done = at + len(before)
	}
	return []byte(strings.Join(append(out, lines[done:]...), "")), nil
}

// locate finds the place nearest to where a hunk says it is, from line first on.
// As in git, a hunk that starts at line 1 must match there, and one with no
// trailing context must match at the end.
func locate(lines, before []string, first int, hunk *gitdiff.TextFragment) int {
	last := len(lines) - len(before)
	if hunk.TrailingContext == 0 {
		first = max(first, last)
	}
	if hunk.OldPosition <= 1 {
		last = min(last, 0)
	}
	stated := int(max(int64(first), min(hunk.OldPosition-1, int64(last))))
	for distance := 0; stated+distance <= last || stated-distance >= first; distance++ {
		for _, at := range []int{stated + distance, stated - distance} {
			if first <= at && at <= last && slices.Equal(lines[at:at+len(before)], before) {
				return at
			}
		}
	}
	return -1
}
