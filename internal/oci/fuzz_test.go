package oci_test

import (
	"archive/tar"
	"os"
	"runtime"
	"strings"
	"testing"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	it "reprise/internal/imagetest"
	"reprise/internal/oci"
)

// A layer is refused, or it is one that can be exported and read back unchanged.
func FuzzLayer(f *testing.F) {
	f.Add(it.Tar(it.File("d/f", "x").WithXattr("user.a", "b").WithTime(-1, 5), it.HardLink("h", "d/f")).Blob)
	f.Add(it.Tar(it.Opaque("usr"), it.Whiteout("bin"), it.Symlink("l", "../usr"), it.Device(tar.TypeChar, "l/c", 1, 3)).Blob)
	f.Add(it.Tar(it.Dir("."), it.Dir("bin/d").WithOwner(197609, 1)).Blob)
	lower := it.Tar(it.File("usr/f", "x"), it.Symlink("bin", "usr"))
	s := newStore(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		reference := it.NewLayout(t).Add("x", lower, it.Plain(data))
		if unpackError(t, s, reference) != nil {
			return
		}
		c := capture(t, s, reference)
		if again := capture(t, s, c.export(t, t.TempDir(), "x")); again.Digest != c.Digest {
			t.Errorf("the export differs:\n%s", differences(describe(c.root), describe(again.root)))
		}
	})
}

func FuzzManifest(f *testing.F) {
	l, s := it.NewLayout(f), newStore(f)
	image := l.Image(runtime.GOARCH, saying("x"))
	f.Add(must(os.ReadFile(l.Path(image.Digest))))
	f.Add(must(os.ReadFile(l.Path(l.Index(it.For("linux", alien, image), image).Digest))))
	f.Fuzz(func(t *testing.T, data []byte) {
		fresh := it.NewLayout(t)
		check(os.CopyFS(fresh.Dir+"/blobs", os.DirFS(l.Dir+"/blobs")))
		_ = unpackError(t, s, fresh.Tag("x", fresh.Blob(v1.MediaTypeImageManifest, data)))
	})
}

func FuzzArchive(f *testing.F) {
	layer, s := it.Tar(), newStore(f)
	f.Add(saved(layer, "config", it.File("d/l", string(layer.Blob)), it.Symlink("layer.tar", "d/l")))
	f.Add(it.Tar(it.File("index.json", `{"manifests":[{"digest":"sha256:`+strings.Repeat("1", 64)+`"}]}`)).Gzip().Blob)
	f.Fuzz(func(t *testing.T, data []byte) {
		_ = unpackError(t, s, "docker-archive:"+tempFile(t, data))
	})
}

func FuzzTag(f *testing.F) {
	f.Add("a__b", "a_1776_b")
	f.Add("a-", "a.")
	f.Fuzz(func(t *testing.T, a, b string) {
		if tag := oci.Tag(a); tag == "" || a != b && tag == oci.Tag(b) {
			t.Errorf("%q and %q have the tag %q", a, b, tag)
		}
	})
}
