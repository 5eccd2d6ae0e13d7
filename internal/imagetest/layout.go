package imagetest

import (
	"crypto/sha256"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

var schema2 = specs.Versioned{SchemaVersion: 2}

// Layout is an OCI image layout in a temporary folder.
type Layout struct {
	Dir    string
	t      testing.TB
	listed []v1.Descriptor
}

// NewLayout returns a layout with no images, which is removed when the test ends.
func NewLayout(t testing.TB) *Layout {
	l := &Layout{Dir: t.TempDir(), t: t}
	l.write(filepath.Join(l.Dir, v1.ImageLayoutFile), must(json.Marshal(v1.ImageLayout{Version: v1.ImageLayoutVersion})))
	return l
}

// Add writes and tags an image for this machine, and returns its reference.
func (l *Layout) Add(tag string, layers ...Layer) string {
	return l.Tag(tag, l.Image(runtime.GOARCH, layers...))
}

// Image writes an image for Linux on the given architecture, and does not list it.
func (l *Layout) Image(architecture string, layers ...Layer) v1.Descriptor {
	config := v1.Image{
		Platform: v1.Platform{OS: "linux", Architecture: architecture},
		Config:   v1.ImageConfig{Env: []string{"PATH=/usr/bin:/bin"}, Cmd: []string{"/bin/sh"}},
		RootFS:   v1.RootFS{Type: "layers", DiffIDs: []digest.Digest{}},
	}
	m := v1.Manifest{Versioned: schema2, MediaType: v1.MediaTypeImageManifest, Layers: []v1.Descriptor{}}
	for _, layer := range layers {
		m.Layers = append(m.Layers, l.Blob(layer.MediaType, layer.Blob))
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, layer.DiffID)
		config.History = append(config.History, v1.History{CreatedBy: "imagetest"})
	}
	m.Config = l.JSON(v1.MediaTypeImageConfig, config)
	return l.JSON(m.MediaType, m)
}

// Index writes an index of images, and does not list it.
func (l *Layout) Index(images ...v1.Descriptor) v1.Descriptor {
	return l.JSON(v1.MediaTypeImageIndex, v1.Index{Versioned: schema2, MediaType: v1.MediaTypeImageIndex, Manifests: images})
}

// For returns desc with a platform.
func For(system, architecture string, desc v1.Descriptor) v1.Descriptor {
	desc.Platform = &v1.Platform{OS: system, Architecture: architecture}
	return desc
}

// Tag lists an image or an index, with no name if tag is empty, and returns its reference.
func (l *Layout) Tag(tag string, desc v1.Descriptor) string {
	reference := "oci:" + l.Dir
	if tag != "" {
		desc.Annotations = map[string]string{v1.AnnotationRefName: tag}
		reference += ":" + tag
	}
	l.listed = append(l.listed, desc)
	l.write(filepath.Join(l.Dir, v1.ImageIndexFile), must(json.Marshal(v1.Index{Versioned: schema2, Manifests: l.listed})))
	return reference
}

// JSON writes a value as a blob.
func (l *Layout) JSON(mediaType string, v any) v1.Descriptor {
	return l.Blob(mediaType, must(json.Marshal(v)))
}

// Blob writes a blob.
func (l *Layout) Blob(mediaType string, data []byte) v1.Descriptor {
	desc := v1.Descriptor{MediaType: mediaType, Digest: digestOf(data), Size: int64(len(data))}
	l.Overwrite(desc.Digest, data)
	return desc
}

// Path returns the file of a blob.
func (l *Layout) Path(d digest.Digest) string {
	return filepath.Join(l.Dir, v1.ImageBlobsDir, "sha256", d.Encoded())
}

// Overwrite puts any bytes in the place of a blob.
func (l *Layout) Overwrite(d digest.Digest, data []byte) { l.write(l.Path(d), data) }

func (l *Layout) write(file string, data []byte) {
	l.t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		l.t.Fatal(err)
	}
	if err := os.WriteFile(file, data, 0o644); err != nil {
		l.t.Fatal(err)
	}
}

func digestOf(data []byte) digest.Digest {
	sum := sha256.Sum256(data)
	return digest.NewDigestFromBytes(digest.SHA256, sum[:])
}
