package capture

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"reprise/internal/builder"
	"reprise/internal/dataset"
	"reprise/manifests"
	"reprise/store"
)

func TestABuildIsKeptOnlyForItsOwnCommit(t *testing.T) {
	dockerfile := filepath.Join(t.TempDir(), "Dockerfile")
	if err := os.WriteFile(dockerfile, []byte("FROM scratch\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	folder, err := builder.Context(filepath.Dir(dockerfile))
	if err != nil {
		t.Fatal(err)
	}
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	old := manifests.Instance{ID: "o__r", Image: manifests.Image{Reference: "dockerfile:" + folder.String()}}
	if old.Statement, err = s.Save(&manifests.Statement{Facts: map[string]string{"base_commit": "AA"}}); err != nil {
		t.Fatal(err)
	}
	c := &capturer{store: s, opts: Options{Builder: "no-such-builder"}}
	c.named.Instances = []manifests.Instance{old}
	for commit, kept := range map[string]bool{"aa": true, "bb": false} {
		_, err := c.addBuilt(t.Context(), &dataset.Row{ID: old.ID, Dockerfile: dockerfile, Clone: dataset.Clone{Repo: "o/r", Commit: commit}})
		if (err == nil) != kept || !kept && !strings.Contains(err.Error(), "no-such-builder") {
			t.Errorf("commit %s: got the error %v; want the old build: %t", commit, err, kept)
		}
	}
}

func TestShardsDifferWhereAnotherShardsDockerfileDoes(t *testing.T) {
	s, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	whole := func(text string) manifests.Digest {
		dockerfile := filepath.Join(t.TempDir(), "Dockerfile")
		c := &capturer{store: s, suite: new(manifests.Suite), opts: Options{Shard: manifests.Shard{Index: 1, Count: 2}}}
		rows := []dataset.Row{{ID: "a", Dockerfile: dataset.ProbeImage}, {ID: "b", Dockerfile: dockerfile}}
		if err := errors.Join(os.WriteFile(dockerfile, []byte(text), 0o644), c.markShard(rows)); err != nil {
			t.Fatal(err)
		}
		return c.suite.Shard.Whole
	}
	if first, moved, edited := whole("FROM a\n"), whole("FROM a\n"), whole("FROM b\n"); first != moved || first == edited {
		t.Errorf("got %s, %s in another folder, and %s once edited", first, moved, edited)
	}
}
