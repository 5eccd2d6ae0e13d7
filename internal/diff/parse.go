package diff

import (
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

const gitHeader = "diff --git "

// section is the part of a patch that concerns one file.
type section struct {
	*gitdiff.File
	// plain means that it has no git header, as from `diff -u`.
	plain bool
}

func (s section) name() string {
	if s.IsDelete {
		return s.OldName
	}
	return s.NewName
}

// mayCreate reports whether a section makes its file if that is absent, though
// it does not say so.
func (s section) mayCreate() bool {
	return s.plain && !s.IsDelete && len(s.TextFragments) == 1 && s.TextFragments[0].OldLines == 0
}

func (s section) changesNothing() bool {
	chmod := s.OldMode != 0 && s.NewMode != 0 && s.OldMode != s.NewMode
	return len(s.TextFragments) == 0 && !s.IsBinary && !s.IsNew && !s.IsDelete && !s.IsRename && !s.IsCopy && !chmod
}

// parse reads a patch in pieces, each starting at a git header. The parser
// strips a/ and b/ only below such a header, and does not say where it did.
func parse(patch string) ([]section, error) {
	var sections []section
	for rest := patch; rest != ""; {
		piece := rest
		if i := strings.Index(rest, "\n"+gitHeader); i >= 0 {
			piece = rest[:i+1]
		}
		rest = rest[len(piece):]
		files, _, err := gitdiff.Parse(strings.NewReader(piece))
		if err != nil {
			if _, _, whole := gitdiff.Parse(strings.NewReader(patch)); whole != nil {
				err = whole // it has the right line number
			}
			return nil, reject("%s", strings.TrimPrefix(err.Error(), "gitdiff: "))
		}
		for i, f := range files {
			s := section{File: f, plain: i > 0 || !strings.HasPrefix(piece, gitHeader)}
			if s.plain {
				f.OldName, f.NewName = plainName(f.OldName), plainName(f.NewName)
			}
			switch {
			case s.changesNothing() && f.OldOIDPrefix != "":
				return nil, reject("%s: a header has no hunk", s.name())
			case !s.changesNothing():
				sections = append(sections, s)
			}
		}
	}
	if len(sections) == 0 {
		return nil, reject("the patch holds no diff")
	}
	if endsInHunk(patch, sections[len(sections)-1]) {
		return nil, reject("the patch ends in the middle of a line")
	}
	return sections, nil
}

func plainName(name string) string {
	return strings.TrimSuffix(name[strings.IndexByte(name, '/')+1:], "\r")
}

// endsInHunk reports whether the last line of a patch is a hunk's, and has no
// newline. The parser would take that for a file with no final newline.
func endsInHunk(patch string, last section) bool {
	if len(last.TextFragments) == 0 {
		return false
	}
	lines := last.TextFragments[len(last.TextFragments)-1].Lines
	return patch[strings.LastIndexByte(patch, '\n')+1:] == lines[len(lines)-1].String()
}
