package oci_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	it "reprise/internal/imagetest"
	"reprise/internal/oci"
)

func tempFile(t *testing.T, data []byte) string {
	file := filepath.Join(t.TempDir(), "image.tar")
	check(os.WriteFile(file, data, 0o644))
	return file
}

// tarred returns an archive of a folder.
func tarred(t *testing.T, dir string) string {
	file := filepath.Join(t.TempDir(), "image.tar")
	run(t, "tar", "-cf", file, "--owner=0", "--group=0", "-C", dir, ".")
	return file
}

func TestArchivesBySkopeo(t *testing.T) {
	t.Parallel()
	layers := awkward()
	source := it.NewLayout(t).Add("x", layers[0].Gzip(), saying("twice"), layers[1], layers[2].Gzip(), saying("twice"))
	c, dir := capture(t, newStore(t), source), t.TempDir()
	skopeo(t, "copy", source, "docker-archive:"+dir+"/docker.tar:team/image:v1")
	skopeo(t, "copy", source, "oci-archive:"+dir+"/oci.tar:v1")
	c.wantSame(t, "docker-archive:"+dir+"/docker.tar")
	c.wantSame(t, "docker-archive:"+dir+"/docker.tar:team/image:v1")
	c.wantSame(t, "oci-archive:"+dir+"/oci.tar:v1")
	wantError(t, unpackError(t, c.store, "docker-archive:"+dir+"/docker.tar:team/image"), "no tag", "team/image:v1")

	archive := it.Plain(must(os.ReadFile(dir + "/docker.tar")))
	c.wantSame(t, "docker-archive:"+tempFile(t, archive.Gzip().Blob))
	c.wantSame(t, "docker-archive:"+tempFile(t, archive.Zstd().Blob))

	check(unix.Mkfifo(dir+"/pipe", 0o600))
	go func() { _ = os.WriteFile(dir+"/pipe", archive.Blob, 0) }() // a failure shows in what is read
	c.wantSame(t, "docker-archive:"+dir+"/pipe")

	for _, whole := range [][]byte{archive.Blob, archive.Gzip().Blob} {
		wantError(t, unpackError(t, newStore(t), "docker-archive:"+tempFile(t, whole[:len(whole)/2+1])), "unexpected EOF")
	}
}

func TestTarredExportHasBothKindsOfName(t *testing.T) {
	t.Parallel()
	l, s, dir := it.NewLayout(t), newStore(t), t.TempDir()
	capture(t, s, l.Add("1", saying("one"))).export(t, dir, oci.Tag("a__b"))
	capture(t, s, l.Add("2", saying("two"))).export(t, dir, "other")
	file := tarred(t, dir)
	wantSays(t, "oci-archive:"+file+":a__b", "one")
	wantSays(t, "docker-archive:"+file+":reprise/other", "two")
	wantError(t, unpackError(t, s, "docker-archive:"+file), "exactly one image")
}

// saved is an archive of one image, with its layer in the file "layer.tar".
func saved(layer it.Layer, configName string, members ...it.Entry) []byte {
	config := must(json.Marshal(map[string]any{"os": "linux", "architecture": runtime.GOARCH, "rootfs": map[string]any{"diff_ids": []any{layer.DiffID}}}))
	index := must(json.Marshal([]map[string]any{{"Config": configName, "Layers": []string{"layer.tar"}}}))
	return it.Tar(append(members, it.File(configName, string(config)), it.File("manifest.json", string(index)))...).Blob
}

func TestArchiveMembers(t *testing.T) {
	t.Parallel()
	layer := saying("inside")
	host := tempFile(t, layer.Blob)
	open := func(configName string, members ...it.Entry) string {
		return "docker-archive:" + tempFile(t, saved(layer, configName, members...))
	}
	first := it.File("d/first", string(layer.Blob))
	wantSays(t, open("config", first, it.Symlink("layer.tar", "d/first")), "inside")
	wantSays(t, open("config", first, it.HardLink("layer.tar", "./d/first")), "inside")

	s := newStore(t)
	for _, link := range []it.Entry{it.Symlink("layer.tar", host), it.HardLink("layer.tar", host), it.Symlink("layer.tar", "layer.tar")} {
		wantError(t, unpackError(t, s, open("config", link)), "layer.tar: file does not exist")
	}
	wantError(t, unpackError(t, s, open("config", it.File("layer.tar", string(saying("other").Blob)))), "wrong digest")
	wantError(t, unpackError(t, s, open(strings.Repeat("a", 64)+".json", first)), "wrong digest")
}

func TestSpooledArchiveIsRemoved(t *testing.T) {
	t.Parallel()
	layer := saying("x")
	for _, data := range [][]byte{saved(layer, "config", it.File("layer.tar", string(layer.Blob))), []byte("not an archive")} {
		scratch := t.TempDir()
		opts := oci.Options{Scratch: func() (string, error) { return os.MkdirTemp(scratch, "") }}
		_, _, err := unpack(t.Context(), newStore(t), "docker-archive:"+tempFile(t, it.Plain(data).Gzip().Blob), opts)
		if left := must(os.ReadDir(scratch)); len(left) > 0 {
			t.Errorf("%v is left, after error %v", left, err)
		}
	}
}
