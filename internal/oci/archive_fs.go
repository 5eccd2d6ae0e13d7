package oci

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// archiveFS reads the members of a tar file in place.
type archiveFS struct {
	file    *os.File
	members map[string]member
}

type member struct {
	header *tar.Header
	offset int64
}

func indexArchive(f *os.File) (*archiveFS, error) {
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return nil, err
	}
	a := &archiveFS{file: f, members: map[string]member{}}
	r, metadata := tar.NewReader(f), 0
	for range maxLayerEntries + 1 {
		h, err := r.Next()
		if errors.Is(err, io.EOF) {
			return a, nil
		} else if err != nil {
			return nil, err
		}
		if metadata += metadataSize(h); metadata > maxMetadata {
			return nil, errTooMuchMetadata
		}
		offset, err := f.Seek(0, io.SeekCurrent)
		if err != nil {
			return nil, err
		}
		a.members[path.Clean(h.Name)] = member{h, offset}
	}
	return nil, errTooManyEntries
}

// Open follows links within the archive, which Docker writes for a repeated layer.
func (a *archiveFS) Open(file string) (fs.File, error) {
	at := path.Clean(file)
	for range maxNesting {
		switch m, ok := a.members[at]; {
		case !ok:
		case m.header.Typeflag == tar.TypeSymlink:
			at = path.Join(path.Dir(at), m.header.Linkname)
		case m.header.Typeflag == tar.TypeLink:
			at = path.Clean(m.header.Linkname)
		default:
			return memberFile{io.NewSectionReader(a.file, m.offset, m.header.Size), m.header}, nil
		}
	}
	return nil, &fs.PathError{Op: "open", Path: file, Err: fs.ErrNotExist}
}

type memberFile struct {
	io.Reader
	header *tar.Header
}

func (m memberFile) Stat() (fs.FileInfo, error) { return m.header.FileInfo(), nil }
func (memberFile) Close() error                 { return nil }
