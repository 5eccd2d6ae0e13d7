package oci_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/opencontainers/image-spec/specs-go/v1"

	it "reprise/internal/imagetest"
	"reprise/internal/oci"
	"reprise/manifests"
	"reprise/store"
)

// installed is a layer of 60 packages in a conda prefix, whose folders have the
// given time. The seventh package has the given version.
func installed(prefix, version string, when int64) it.Layer {
	entries := []it.Entry{it.Dir(prefix).WithTime(when, 0), it.Dir(prefix+"/lib").WithTime(when, 0), it.File("testbed/setup.py", "")}
	for i := range 60 {
		name, v := fmt.Sprint("p", i), "1"
		if i == 7 {
			v = version
		}
		entries = append(entries, it.File(prefix+"/lib/"+name, name+v),
			it.File(prefix+"/conda-meta/"+name+".json", fmt.Sprintf(`{"name":%q,"version":%q,"files":["lib/%s"]}`, name, v, name)))
	}
	return it.Tar(entries...)
}

func TestRelatedImagesShareLayers(t *testing.T) {
	t.Parallel()
	l := it.NewLayout(t)
	a := capture(t, newStore(t), l.Add("a", installed("opt", "1", 100)))
	b := capture(t, newStore(t), l.Add("b", installed("opt", "2", 200)))
	own := slices.DeleteFunc(slices.Clone(b.Layers), func(d manifests.Digest) bool { return slices.Contains(a.Layers, d) })
	if len(own) != 2 || len(b.Layers) < 16 {
		t.Errorf("%d of %d layers differ, want the changed package's and the folders'", len(own), len(b.Layers))
	}
}

func TestAtMost100Layers(t *testing.T) {
	t.Parallel()
	var layers []it.Layer
	for i := range 30 {
		layers = append(layers, installed(fmt.Sprint("env", i), "1", 100))
	}
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", layers...))
	if n := len(c.Layers); n > 100 || n < 90 {
		t.Errorf("got %d layers, want close to 100 and no more", n)
	}
}

func TestFoldedLayersLoseNothing(t *testing.T) {
	t.Parallel()
	var entries []it.Entry
	for i := range 120 {
		entries = append(entries, it.File(fmt.Sprintf("top%d/file", i), "x"))
	}
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", it.Tar(append(entries, it.HardLink("top9/link", "top1/file"))...)))
	if again := capture(t, c.store, c.export(t, t.TempDir(), "x")); again.Digest != c.Digest || len(c.Layers) > 100 {
		t.Errorf("%d layers give another tree:\n%s", len(c.Layers), differences(describe(c.root), describe(again.root)))
	}
}

func TestSkopeoReadsAnExport(t *testing.T) {
	t.Parallel()
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", awkward()...))
	export := c.export(t, t.TempDir(), oci.Tag("pallets__flask-5014"))
	var config v1.Image
	check(json.Unmarshal([]byte(skopeo(t, "inspect", "--config", export)), &config))
	if fmt.Sprint(config.RootFS.DiffIDs) != fmt.Sprint(c.Layers) || !slices.Equal(config.Config.Cmd, []string{"/bin/sh"}) {
		t.Errorf("skopeo reads the config %+v, want the original with layers %v", config, c.Layers)
	}
	recompressed := "oci:" + t.TempDir() + ":copy"
	skopeo(t, "copy", "--dest-compress", "--dest-compress-format", "zstd", export, recompressed)
	c.wantSame(t, recompressed)
}

func TestLayoutKeepsOtherImages(t *testing.T) {
	t.Parallel()
	l, s, dir := it.NewLayout(t), newStore(t), t.TempDir()
	one := capture(t, s, l.Add("1", it.Tar(it.File("f", "1"))))
	two := capture(t, s, l.Add("2", it.Tar(it.File("f", "2"))))
	one.export(t, dir, "a")
	one.export(t, dir, "A") // Docker's names have no capitals
	two.export(t, dir, "a")
	two.wantSame(t, "oci:"+dir+":a")
	one.wantSame(t, "oci:"+dir+":A")

	var images []struct{ RepoTags []string }
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "manifest.json"))), &images))
	if len(images) != 2 || slices.Equal(images[0].RepoTags, images[1].RepoTags) {
		t.Errorf("Docker is given %v, want two names", images)
	}
}

func TestFailedExportIsNotListed(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		spoil func(c *captured)
		want  string
	}{
		"diff id": {func(c *captured) { c.Layers[0] = manifests.Sum(nil) }, "is recorded with"},
		"repeat":  {func(c *captured) { c.Layers[1] = c.Layers[0] }, "is recorded with"},
		"count":   {func(c *captured) { c.Layers = c.Layers[1:] }, "is recorded with"},
		"digest":  {func(c *captured) { c.Digest = manifests.Sum(nil) }, "another one"},
		"config":  {func(c *captured) { c.image.RawConfig = []byte("null") }, "not a JSON object"},
		"object": {func(c *captured) {
			check(os.Remove(c.store.ObjectsDir() + store.ObjectPath(c.root.Stat("f").Inode.Object)))
		}, "missing"},
	} {
		t.Run(name, func(t *testing.T) {
			c, dir := capture(t, newStore(t), it.NewLayout(t).Add("x", it.Tar(it.File("f", "x")))), t.TempDir()
			tc.spoil(c)
			wantError(t, must(oci.OpenLayout(c.store, dir)).Add(t.Context(), "x", c.Environment, c.image.RawConfig), tc.want)
			if _, err := os.Stat(filepath.Join(dir, "index.json")); err == nil {
				t.Error("the layout lists the image")
			}
		})
	}
}

func TestTag(t *testing.T) {
	t.Parallel()
	if got := oci.Tag("pytest-dev__pytest-5631"); got != "pytest-dev_1776_pytest-5631" {
		t.Errorf("got %q", got)
	}
	ids := map[string]string{}
	for _, id := range []string{"a__b", "a_1776_b", "a___b", "a____b", "a-", "a-0", "a--b", "a-0-b", "a.-b", "a+b", "a__", "a__1776_b", "a_1776__b", strings.Repeat("a", 160)} {
		tag := oci.Tag(id)
		if _, err := name.NewTag("reprise/" + strings.ReplaceAll(tag, "+", "_")); err != nil || ids[tag] != "" {
			t.Errorf("%q has the tag %q, like %q: %v", id, tag, ids[tag], err)
		}
		ids[tag] = id
	}
}
