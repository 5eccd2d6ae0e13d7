package diff

import (
	"errors"
	"fmt"
	"io/fs"
)

// The types within git's modes.
const (
	gitType    = 0o170000
	gitFile    = 0o100000
	gitSymlink = 0o120000
)

// newMode returns the mode that a section leaves. Git knows only three.
func newMode(s section, old fs.FileMode) (fs.FileMode, error) {
	mode := gitFile | old.Perm()
	if old&fs.ModeSymlink != 0 {
		mode = gitSymlink
	}
	for _, stated := range []fs.FileMode{s.OldMode, s.NewMode} {
		switch kind := stated & gitType; {
		case stated == 0:
		case kind != gitFile && kind != gitSymlink:
			return 0, fmt.Errorf("mode %o is not that of a file or a link, and needs git", uint32(stated))
		case !s.IsNew && kind != mode&gitType:
			return 0, errors.New("the patch takes a file for a link, or a link for a file")
		}
	}
	if s.NewMode != 0 {
		mode = s.NewMode
	}
	switch {
	case mode&gitType == gitSymlink:
		return fs.ModeSymlink, nil
	case mode&0o100 != 0:
		return 0o755, nil
	}
	return 0o644, nil
}
