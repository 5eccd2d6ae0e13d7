package oci_test

import (
	"archive/tar"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/sys/unix"

	it "reprise/internal/imagetest"
	"reprise/store"
)

func TestNamesNeverReachTheHost(t *testing.T) {
	t.Parallel()
	host, s := t.TempDir(), newStore(t)
	check(os.WriteFile(host+"/file", []byte("the host's"), 0o600))
	before, climb := snapshot(host, nil), strings.Repeat("../", 30)+host[1:]
	for name, tc := range map[string]struct {
		entries []it.Entry
		refusal string
	}{
		"dots":                  {[]it.Entry{it.File(climb+"/file", "ours")}, "leads out"},
		"dots within":           {[]it.Entry{it.File("a/"+climb+"/file", "ours")}, "leads out"},
		"whiteout by dots":      {[]it.Entry{it.Whiteout(climb + "/file")}, "leads out"},
		"hard link by dots":     {[]it.Entry{it.HardLink("l", climb+"/file")}, "leads out"},
		"absolute hard link":    {[]it.Entry{it.HardLink("l", host+"/file")}, "not a file of the image"},
		"hard link by a link":   {[]it.Entry{it.Symlink("s", host), it.HardLink("l", "s/file")}, "not a file of the image"},
		"absolute":              {entries: []it.Entry{it.File(host+"/file", "ours")}},
		"through a link":        {entries: []it.Entry{it.Symlink("s", host), it.File("s/file", "ours")}},
		"through a rising link": {entries: []it.Entry{it.Symlink("s", climb), it.File("s/file", "ours")}},
		"whiteouts by a link":   {entries: []it.Entry{it.Symlink("s", host), it.Opaque("s"), it.Whiteout("s/file"), it.File("s/file", "ours")}},
	} {
		t.Run(name, func(t *testing.T) {
			reference := it.NewLayout(t).Add("x", it.Tar(tc.entries...))
			if tc.refusal != "" {
				wantError(t, unpackError(t, s, reference), tc.refusal, "layer 1 of 1")
			} else if got := capture(t, s, reference).content(host + "/file"); got != "ours" {
				t.Errorf("the image's own file holds %q", got)
			}
			if diff := differences(before, snapshot(host, nil)); diff != "" {
				t.Errorf("the host changed:\n%s", diff)
			}
		})
	}
}

func TestImpossibleEntries(t *testing.T) {
	t.Parallel()
	s, deep := newStore(t), strings.Repeat("folder/", 500)
	huge := it.Device(tar.TypeChar, "d", 1<<32+1, 3)
	huge.Format = tar.FormatGNU
	for _, tc := range []struct {
		refusal string
		entries []it.Entry
	}{
		{"root is not a folder", []it.Entry{it.File(".", "")}},
		{"parent is not a folder", []it.Entry{it.File("f", ""), it.File("f/g", "")}},
		{"parent is not a folder", []it.Entry{it.Symlink("l", "l"), it.File("l/g", "")}},
		{"cannot be made one", []it.Entry{it.Symlink("l", strings.Repeat("n", 256)), it.File("l/g", "")}},
		{"cannot be made one", []it.Entry{it.Symlink("l", deep), it.File("l/"+deep+"f", "")}},
		{"longer than Linux allows", []it.Entry{it.Symlink("l", deep), it.File("l/"+deep[:581]+strings.Repeat("n", 255), "")}},
		{"no file can have", []it.Entry{it.File(strings.Repeat("n", 256), "")}},
		{"bytes long", []it.Entry{it.File(deep+deep+"f", "")}},
		{"inside a whiteout", []it.Entry{it.File(".wh.a/f", "")}},
		{"inside a whiteout", []it.Entry{it.Symlink("l", ".wh.a"), it.File("l/f", "")}},
		{"not a file of the image", []it.Entry{it.Dir("d"), it.HardLink("l", "d")}},
		{"no symbolic link", []it.Entry{it.Symlink("l", "")}},
		{"unknown tar type", []it.Entry{it.Node('Z', "z", 0)}},
		{"owner", []it.Entry{it.File("f", "").WithOwner(-1, 0)}},
		{"device number", []it.Entry{huge}},
	} {
		wantError(t, unpackError(t, s, it.NewLayout(t).Add("x", it.Tar(tc.entries...))), tc.refusal)
	}
}

// A folder named like a whiteout would remove a file from the export.
func TestALinkMakesNoFolderThatItOnlyPasses(t *testing.T) {
	t.Parallel()
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", it.Tar(it.File("a", "kept"), it.Symlink("l", ".wh.a/../b"), it.File("l/f", "x"))))
	if c.root.Stat(".wh.a") != nil || c.content("b/f") != "x" {
		t.Errorf("got %v", describe(c.root))
	}
}

func TestWrongDigests(t *testing.T) {
	t.Parallel()
	layer := it.Tar(it.File("f", "true content"))
	forged := it.Tar(it.File("f", "fake content"))
	zeros := digest.Digest("sha256:" + strings.Repeat("0", 64))
	for name, tc := range map[string]struct {
		spoil   func(l *it.Layout, m *v1.Manifest)
		refusal string
	}{
		"layer":       {func(l *it.Layout, m *v1.Manifest) { l.Overwrite(m.Layers[0].Digest, forged.Blob) }, "wrong digest: want " + layer.Digest().String() + ", got " + forged.Digest().String()},
		"diff id":     {func(l *it.Layout, m *v1.Manifest) { m.Layers[0] = l.Blob(forged.MediaType, forged.Blob) }, "wrong digest of the unpacked layer"},
		"config":      {func(l *it.Layout, m *v1.Manifest) { l.Overwrite(m.Config.Digest, []byte("{}")) }, "wrong digest"},
		"zeros":       {func(l *it.Layout, m *v1.Manifest) { l.Overwrite(zeros, layer.Blob); m.Layers[0].Digest = zeros }, "wrong digest"},
		"path":        {func(_ *it.Layout, m *v1.Manifest) { m.Layers[0].Digest = "sha256:../../index.json" }, "not a digest"},
		"extra layer": {func(_ *it.Layout, m *v1.Manifest) { m.Layers = append(m.Layers, m.Layers[0]) }, "lists 2 layers, and the config 1"},
		"size":        {func(_ *it.Layout, m *v1.Manifest) { m.Layers[0].Size-- }, "longer than"},
		"huge":        {func(_ *it.Layout, m *v1.Manifest) { m.Layers[0].Size = 1 << 62 }, "limit"},
		"schema":      {func(_ *it.Layout, m *v1.Manifest) { m.SchemaVersion = 1 }, "schema version 1"},
		"missing":     {func(l *it.Layout, m *v1.Manifest) { check(os.Remove(l.Path(m.Layers[0].Digest))) }, "no such file"},
		"fifo": {func(l *it.Layout, m *v1.Manifest) {
			check(os.Remove(l.Path(m.Layers[0].Digest)))
			check(unix.Mkfifo(l.Path(m.Layers[0].Digest), 0o600))
		}, "not a regular file"},
	} {
		t.Run(name, func(t *testing.T) {
			l, s := it.NewLayout(t), newStore(t)
			var m v1.Manifest
			readBlob(l, l.Image(runtime.GOARCH, layer), &m)
			tc.spoil(l, &m)
			wantError(t, unpackError(t, s, l.Tag("x", l.JSON(m.MediaType, m))), tc.refusal)
			wantNoObjects(t, s)
			if got := capture(t, s, it.NewLayout(t).Add("x", layer)).content("f"); got != "true content" {
				t.Errorf("the true layer then gives %q", got)
			}
		})
	}
	t.Run("manifest", func(t *testing.T) {
		l := it.NewLayout(t)
		image := l.Image(runtime.GOARCH, layer)
		l.Overwrite(image.Digest, must(os.ReadFile(l.Path(l.Image(runtime.GOARCH, forged).Digest))))
		wantError(t, unpackError(t, newStore(t), l.Tag("direct", image)), "wrong digest")
		wantError(t, unpackError(t, newStore(t), l.Tag("indexed", l.Index(image))), "wrong digest")
	})
}

func wantNoObjects(t *testing.T, s *store.Store) {
	t.Helper()
	if left := must(filepath.Glob(s.ObjectsDir() + "/*/*")); len(left) > 0 {
		t.Errorf("a refused layer left %v", left)
	}
}

func TestDamagedLayers(t *testing.T) {
	t.Parallel()
	l, s := it.NewLayout(t), newStore(t)
	whole := it.Tar(it.File("a", noise(700)), it.File("b", "b"))
	for _, layer := range []it.Layer{whole, whole.Gzip(), whole.Zstd()} {
		damaged := it.NewLayout(t)
		reference := damaged.Add("x", layer)
		for at := 0; at < len(layer.Blob); at += 128 { // some cuts fall between two entries
			damaged.Overwrite(layer.Digest(), layer.Blob[:at])
			wantError(t, unpackError(t, s, reference), "cut short")

			flipped := slices.Clone(layer.Blob)
			flipped[at] ^= 1
			damaged.Overwrite(layer.Digest(), flipped)
			wantError(t, unpackError(t, s, reference), "wrong digest")

			cut := layer // damaged before its manifest was written
			cut.Blob = layer.Blob[:at]
			wantError(t, unpackError(t, s, l.Add(fmt.Sprint(layer.MediaType, at), cut)), "layer 1 of 1")
		}
	}
	// Here even the diff id is that of the cut stream.
	wantError(t, unpackError(t, s, l.Add("in-file", it.Plain(whole.Blob[:600]))), `entry "a"`, "unexpected EOF")
	wantError(t, unpackError(t, s, l.Add("in-header", it.Plain(whole.Blob[:100]))), "unexpected EOF")
	wantNoObjects(t, s)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	l, s := it.NewLayout(t), newStore(t)
	var header bytes.Buffer
	check(tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "bomb", Size: 1 << 40}))
	wantError(t, unpackError(t, s, l.Add("size", it.Plain(header.Bytes()))), "limit of 64 GiB")

	wantError(t, unpackError(t, s, l.Add("layers", slices.Repeat([]it.Layer{it.Tar()}, 501)...)), "limit of 500")
	wantError(t, unpackError(t, s, l.Tag("manifest", l.Blob(v1.MediaTypeImageManifest, make([]byte, 32<<20+1)))), "limit of 32 MiB")

	var deep []it.Entry
	for i := range 200 {
		deep = append(deep, it.Dir(fmt.Sprint(i, strings.Repeat("/d", 2000))))
	}
	wantError(t, unpackError(t, s, l.Add("implied", it.Tar(deep...))), "limit of 512 MiB")
}
