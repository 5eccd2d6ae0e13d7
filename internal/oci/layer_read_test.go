package oci

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	it "reprise/internal/imagetest"
)

// The true limits take seconds to reach, so this test has smaller ones.
func TestReadingStopsAtALimit(t *testing.T) {
	global := it.Entry{Header: tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}}
	for _, tc := range []struct {
		entry it.Entry
		count int
		want  error
	}{
		{it.Dir("d"), 10, nil},
		{it.Dir("d"), 11, errTooManyEntries},
		{global, 11, errTooManyEntries},
		{it.Dir("d").WithXattr("user.x", strings.Repeat("x", 1000)), 5, errTooMuchMetadata},
		{it.Symlink("l", strings.Repeat("x", 1000)), 5, errTooMuchMetadata},
	} {
		r := tar.NewReader(bytes.NewReader(it.Tar(slices.Repeat([]it.Entry{tc.entry}, tc.count)...).Blob))
		if _, err := readEntries(r, nil, 10, 5000); !errors.Is(err, tc.want) {
			t.Errorf("%d of type %c: got %v, want %v", tc.count, tc.entry.Typeflag, err, tc.want)
		}
	}
}
