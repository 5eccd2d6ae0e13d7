package oci

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	"reprise/internal/disk"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

// containerd names an image that it imports by this annotation.
const annotationImageName = "io.containerd.image.name"

// Layout adds images to an OCI image layout. It also writes the manifest.json
// that `docker load` needs before version 25. It is for one goroutine.
type Layout struct {
	store  *store.Store
	dir    string
	index  v1.Index
	docker []dockerImage
	blobs  map[string]v1.Descriptor // by layerKey and diff id
}

// OpenLayout opens the layout in dir, and makes one if need be.
func OpenLayout(s *store.Store, dir string) (*Layout, error) {
	l := &Layout{store: s, dir: dir, blobs: map[string]v1.Descriptor{}}
	l.index = v1.Index{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: v1.MediaTypeImageIndex}
	for file, v := range map[string]any{v1.ImageIndexFile: &l.index, dockerIndexFile: &l.docker} {
		if _, err := readFile(folderFS(dir), file, manifests.Digest{}, v); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is not an OCI layout: %w", dir, err)
		}
	}
	return l, os.MkdirAll(filepath.Join(dir, v1.ImageBlobsDir, "sha256"), 0o755)
}

// Add writes an environment as an image, with the config that it was captured
// with. The image replaces one of the same tag, and is listed only once it is whole.
func (l *Layout) Add(ctx context.Context, tag string, env *manifests.Environment, originalConfig []byte) error {
	var config map[string]json.RawMessage // keeps the fields that OCI does not define
	if err := json.Unmarshal(originalConfig, &config); err != nil || config == nil {
		return fmt.Errorf("the image's config is not a JSON object: %.80q", originalConfig)
	}
	// An imported environment may list anything, and others will unpack these layers.
	if _, err := nix.Tree(l.store, env); err != nil {
		return err
	}
	shares, err := nix.Shares(l.store, env)
	if err != nil {
		return err
	}
	if len(env.Layers) == 0 { // a mix of two environments is stored without them
		whole := *env
		if whole.Layers, err = DiffIDs(ctx, l.store, shares, env.Root.Listing); err != nil {
			return err
		}
		env = &whole
	}
	layers := plan(shares)
	if len(layers) != len(env.Layers) {
		return fmt.Errorf("the environment makes %d layers, but is recorded with %d", len(layers), len(env.Layers))
	}
	m := v1.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: v1.MediaTypeImageManifest}
	for i, entries := range layers {
		desc, err := l.addLayer(ctx, entries, env.Layers[i])
		if err != nil {
			return err
		}
		m.Layers = append(m.Layers, desc)
	}
	if config["rootfs"], err = json.Marshal(map[string]any{"type": "layers", "diff_ids": env.Layers}); err != nil {
		return err
	}
	delete(config, "history") // it describes the original layers
	if m.Config, err = l.addJSON(v1.MediaTypeImageConfig, config); err != nil {
		return err
	}
	desc, err := l.addJSON(v1.MediaTypeImageManifest, m)
	if err != nil {
		return err
	}
	return l.list(tag, desc, m)
}

func (l *Layout) addLayer(ctx context.Context, entries []manifests.Entry, want manifests.Digest) (v1.Descriptor, error) {
	key := layerKey(entries) + " " + want.String()
	if desc, ok := l.blobs[key]; ok {
		return desc, nil
	}
	desc, err := l.addBlob(v1.MediaTypeImageLayerGzip, func(w io.Writer) error {
		zw := gzip.NewWriter(w)
		got, err := writeLayer(ctx, zw, l.store, entries)
		if err == nil && got != want {
			err = fmt.Errorf("a layer has diff id %s, but is recorded with %s", got, want)
		}
		return errors.Join(err, zw.Close())
	})
	if err == nil {
		l.blobs[key] = desc
	}
	return desc, err
}

func (l *Layout) addJSON(mediaType string, v any) (v1.Descriptor, error) {
	return l.addBlob(mediaType, func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
}

func (l *Layout) addBlob(mediaType string, write func(io.Writer) error) (v1.Descriptor, error) {
	h := sha256.New()
	err := disk.WriteNamed(filepath.Join(l.dir, v1.ImageBlobsDir, "sha256"), func(w io.Writer) (string, error) {
		err := write(io.MultiWriter(w, h))
		return manifests.SumOf(h).Hex(), err
	})
	if err != nil {
		return v1.Descriptor{}, err
	}
	d := manifests.SumOf(h)
	info, err := os.Stat(filepath.Join(l.dir, blobPath(d)))
	if err != nil {
		return v1.Descriptor{}, err
	}
	return v1.Descriptor{MediaType: mediaType, Digest: digest.Digest(d.String()), Size: info.Size()}, nil
}

func (l *Layout) list(tag string, desc v1.Descriptor, m v1.Manifest) error {
	name := dockerName(tag) + ":latest"
	if slices.ContainsFunc(l.index.Manifests, func(d v1.Descriptor) bool {
		return d.Annotations[annotationImageName] == "docker.io/"+name && d.Annotations[v1.AnnotationRefName] != tag
	}) {
		name = dockerName(tag) + "-" + shortHash(tag) + ":latest"
	}
	desc.Annotations = map[string]string{v1.AnnotationRefName: tag, annotationImageName: "docker.io/" + name}
	l.index.Manifests = append(slices.DeleteFunc(l.index.Manifests, func(d v1.Descriptor) bool {
		return d.Annotations[v1.AnnotationRefName] == tag
	}), desc)

	file := func(d v1.Descriptor) string { return v1.ImageBlobsDir + "/sha256/" + d.Digest.Encoded() }
	image := dockerImage{Config: file(m.Config), RepoTags: []string{name}}
	for _, layer := range m.Layers {
		image.Layers = append(image.Layers, file(layer))
	}
	l.docker = append(slices.DeleteFunc(l.docker, func(d dockerImage) bool { return slices.Contains(d.RepoTags, name) }), image)

	write := func(file string, v any) error {
		return disk.WriteFile(filepath.Join(l.dir, file), func(w io.Writer) error { return json.NewEncoder(w).Encode(v) })
	}
	return errors.Join(
		write(v1.ImageLayoutFile, v1.ImageLayout{Version: v1.ImageLayoutVersion}),
		write(dockerIndexFile, l.docker),
		write(v1.ImageIndexFile, l.index))
}
