package oci

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"reprise/manifests"
)

// dockerIndexFile lists the images of a `docker save` archive.
const dockerIndexFile = "manifest.json"

type dockerImage struct {
	Config   string
	RepoTags []string
	Layers   []string
}

func (img *Image) openArchive(ctx context.Context, file, tag string, opts Options) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	img.cleanup = append(img.cleanup, func() { _ = f.Close() })
	r, compressed, err := decompress(f)
	if err != nil {
		return err
	}
	defer r.Close()
	if _, err := f.Seek(0, io.SeekCurrent); compressed || err != nil {
		return img.spoolArchive(ctx, r, tag, opts)
	}
	return img.readArchive(ctx, f, tag)
}

// spoolArchive copies an archive to disk, since its index may come last.
func (img *Image) spoolArchive(ctx context.Context, r io.Reader, tag string, opts Options) error {
	dir, err := opts.Scratch()
	if err != nil {
		return err
	}
	f, err := os.Create(filepath.Join(dir, "archive"))
	if err != nil {
		return err
	}
	img.cleanup = append(img.cleanup, func() { _, _ = f.Close(), os.RemoveAll(dir) })
	if _, err := io.Copy(f, &guardedReader{ctx: ctx, r: r, left: maxLayerSize}); err != nil {
		return err
	}
	return img.readArchive(ctx, f, tag)
}

func (img *Image) readArchive(ctx context.Context, f *os.File, tag string) error {
	files, err := indexArchive(f)
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	var images []dockerImage
	if _, err := readFile(files, dockerIndexFile, manifests.Digest{}, &images); errors.Is(err, fs.ErrNotExist) {
		return img.openLayout(ctx, files, tag)
	} else if err != nil {
		return err
	}
	chosen, err := chooseImage(images, tag)
	if err != nil {
		return err
	}
	// The config's file is named for its digest, except in archives made by hand.
	want, _ := manifests.ParseDigest("sha256:" + strings.TrimPrefix(strings.TrimSuffix(path.Base(chosen.Config), ".json"), "sha256:"))
	config, err := readFile(files, chosen.Config, want, nil)
	if err != nil {
		return err
	}
	for _, file := range chosen.Layers {
		l := layer{open: func(context.Context) (io.ReadCloser, error) { return files.Open(file) }}
		if info, err := fs.Stat(files, file); err == nil {
			l.size = info.Size()
		}
		img.layers = append(img.layers, l)
	}
	img.Digest = manifests.Sum(config)
	return img.setConfig(config)
}

func chooseImage(images []dockerImage, tag string) (dockerImage, error) {
	if tag == "" && len(images) == 1 {
		return images[0], nil
	}
	var tags []string
	for _, image := range images {
		if slices.ContainsFunc(image.RepoTags, func(t string) bool { return fullName(t) == fullName(tag) }) {
			return image, nil
		}
		tags = append(tags, image.RepoTags...)
	}
	return dockerImage{}, noSuchTag(tag, tags)
}

// fullName spells out the registry and tag that Docker leaves implied.
func fullName(tag string) string {
	if ref, err := name.ParseReference(tag); err == nil {
		return ref.Name()
	}
	return tag
}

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
	for r := tar.NewReader(f); len(a.members) <= maxLayerEntries; {
		h, err := r.Next()
		if err == io.EOF {
			return a, nil
		} else if err != nil {
			return nil, err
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
