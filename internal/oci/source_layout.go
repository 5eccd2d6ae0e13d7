package oci

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"reprise/manifests"
)

func blobPath(d manifests.Digest) string { return v1.ImageBlobsDir + "/sha256/" + d.Hex() }

// folderFS is a layout on disk. It opens only regular files, since a fifo or a
// device in a blob's place would never end.
type folderFS string

func (dir folderFS) Open(name string) (fs.File, error) {
	files := os.DirFS(string(dir))
	if info, err := fs.Stat(files, name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return files.Open(name)
}

// readFile reads a JSON file of a layout or an archive into v, unless v is nil.
func readFile(files fs.FS, name string, want manifests.Digest, v any) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := readJSON(f, want)
	if err == nil && v != nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return data, nil
}

func (img *Image) openLayout(ctx context.Context, files fs.FS, tag string) error {
	var index v1.Index
	if _, err := readFile(files, v1.ImageIndexFile, manifests.Digest{}, &index); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("no OCI layout is there: %w", err)
	} else if err != nil {
		return err
	}
	var tags []string
	for _, desc := range index.Manifests {
		tags = append(tags, desc.Annotations[v1.AnnotationRefName])
	}
	if tag != "" && !slices.Contains(tags, tag) && slices.Contains(tags, Tag(tag)) {
		tag = Tag(tag)
	}
	var matches []v1.Descriptor
	for i, desc := range index.Manifests {
		if tags[i] == tag || tag == "" {
			matches = append(matches, desc)
		}
	}
	slices.Sort(tags)
	if tags = slices.Compact(tags); len(matches) == 0 || tag == "" && len(tags) > 1 {
		return noSuchTag(tag, tags)
	}
	desc, err := choosePlatform(matches)
	if err != nil {
		return err
	}
	fetch := fetcher(func(_ context.Context, d manifests.Digest, _ bool) (io.ReadCloser, error) {
		return files.Open(blobPath(d))
	})
	data, err := fetch.json(ctx, desc, true)
	if err != nil {
		return fmt.Errorf("manifest %s: %w", desc.Digest, err)
	}
	return img.resolve(ctx, fetch, data, false)
}

func hasTag(files fs.FS, tag string) bool {
	var index v1.Index
	_, err := readFile(files, v1.ImageIndexFile, manifests.Digest{}, &index)
	return err == nil && slices.ContainsFunc(index.Manifests, func(d v1.Descriptor) bool {
		name := d.Annotations[v1.AnnotationRefName]
		return name == tag || name == Tag(tag)
	})
}

func noSuchTag(tag string, tags []string) error {
	const shown = 5
	list := strings.Join(tags[:min(len(tags), shown)], ", ")
	if len(tags) > shown {
		list += fmt.Sprintf(" and %d more", len(tags)-shown)
	}
	if tag == "" {
		return fmt.Errorf("it does not hold exactly one image: add a colon and one of its tags (%s)", list)
	}
	return fmt.Errorf("it has no tag %q (it has %s)", tag, list)
}
