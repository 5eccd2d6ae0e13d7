package diff

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"reprise/manifests"
)

func newContent(s section, old []byte) (data []byte, err error) {
	if s.IsBinary {
		data, err = applyBinary(s, old)
	} else {
		data, err = applyHunks(s.TextFragments, old)
	}
	if err == nil && s.IsDelete && len(data) > 0 {
		err = errors.New("the file holds more than the patch deletes")
	}
	return data, err
}

// applyBinary has no context to match, so it holds both sides to the ids on the index line.
func applyBinary(s section, old []byte) ([]byte, error) {
	switch {
	case !s.IsNew && !isBlob(s.OldOIDPrefix, old):
		return nil, errors.New("the binary patch does not give the full id of this file")
	case s.IsDelete:
		return nil, nil
	case s.BinaryFragment == nil:
		return nil, errors.New("the binary patch has no data")
	}
	var out bytes.Buffer
	if err := gitdiff.Apply(&out, bytes.NewReader(old), s.File, gitdiff.WithMaxBinaryFragmentBytes(manifests.MaxPatchSize)); err != nil {
		return nil, err
	}
	if !isBlob(s.NewOIDPrefix, out.Bytes()) {
		return nil, errors.New("the binary patch does not give the full id of its result")
	}
	return out.Bytes(), nil
}

// isBlob reports whether id is git's name for data.
func isBlob(id string, data []byte) bool {
	h := sha1.New()
	if len(id) == 2*sha256.Size {
		h = sha256.New()
	}
	h.Write(fmt.Appendf(nil, "blob %d\x00", len(data)))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil)) == id
}

// line is a line of the file being patched. No later hunk may match one that a hunk wrote.
type line struct {
	text    string
	written bool
}

func applyHunks(hunks []*gitdiff.TextFragment, old []byte) ([]byte, error) {
	if len(hunks) == 0 {
		return old, nil
	}
	count := bytes.Count(old, []byte{'\n'})
	if count > maxLines {
		return nil, fmt.Errorf("the file has more than the limit of %d lines", maxLines)
	}
	lines := make([]line, 0, count+1)
	for text := range strings.Lines(string(old)) {
		lines = append(lines, line{text: text})
	}
	for i, hunk := range hunks {
		var before, after []line
		for _, l := range hunk.Lines {
			if l.Old() {
				before = append(before, line{text: l.Line})
			}
			if l.New() {
				after = append(after, line{text: l.Line, written: true})
			}
		}
		at := locate(lines, before, hunk)
		if at < 0 {
			return nil, fmt.Errorf("hunk %d does not match near line %d", i+1, hunk.OldPosition)
		}
		lines = slices.Replace(lines, at, at+len(before), after...)
	}
	out := make([]byte, 0, len(old))
	for _, l := range lines {
		out = append(out, l.text...)
	}
	return out, nil
}

// locate finds the place nearest to where a hunk says its result is, and the
// later of two. As in git, a hunk that starts at line 1 must match there, and
// one with no trailing context must match at the end.
func locate(lines, before []line, hunk *gitdiff.TextFragment) int {
	first, last := 0, len(lines)-len(before)
	if hunk.TrailingContext == 0 {
		first = max(first, last)
	}
	if hunk.OldPosition <= 1 {
		last = min(last, 0)
	}
	stated := int(max(int64(first), min(hunk.NewPosition-1, int64(last))))
	for distance := 0; stated+distance <= last || stated-distance >= first; distance++ {
		for _, at := range []int{stated + distance, stated - distance} {
			if first <= at && at <= last && slices.Equal(lines[at:at+len(before)], before) {
				return at
			}
		}
	}
	return -1
}
