package capture

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"reprise/internal/builder"
	"reprise/internal/dataset"
	"reprise/internal/prometheus"
	"reprise/manifests"
)

type builderKey struct{}

// addBuilt stores the image that a task's Dockerfile gives. A build that fails is a failure:
// the published image, which the official harness would then take, may be stale.
func (c *capturer) addBuilt(ctx context.Context, row *dataset.Row) (*environment, error) {
	dir, err := c.store.Scratch()
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	dockerfile := row.Dockerfile
	if dockerfile == dataset.ProbeImage {
		dockerfile = filepath.Join(dir, "context", "Dockerfile")
		if err := errors.Join(os.Mkdir(filepath.Dir(dockerfile), 0o755), os.WriteFile(dockerfile, []byte(prometheus.Dockerfile), 0o644)); err != nil {
			return nil, err
		}
	}
	folder, err := builder.Context(filepath.Dir(dockerfile))
	if err != nil {
		return nil, err
	}
	reference := "dockerfile:" + folder.String()
	built := &dataset.Row{Image: reference, Repository: row.Repository, Clone: row.Clone}
	if env, _ := c.recallImage(built); env != nil {
		return env, nil
	} else if env := c.builtBefore(row, reference); env != nil && !c.opts.Reuse { // its date may be another command's
		return env, nil
	}
	b, err := c.findBuilder(ctx)
	if err != nil {
		return nil, err
	}
	archive := filepath.Join(dir, "image.tar")
	c.report(Event{InstanceID: row.ID, Stage: "building with " + string(b)})
	if err := b.Build(ctx, dockerfile, "localhost/reprise-task:"+folder.Hex(), archive); err != nil {
		return nil, err
	}
	env, err := c.addImage(ctx, &dataset.Row{ID: row.ID, Image: "docker-archive:" + archive, Repository: row.Repository, Clone: row.Clone})
	if err != nil {
		return nil, err
	}
	env.image.Reference = reference
	c.rememberImage(built, env)
	return env, nil
}

// buildContext returns the digest of what a row's image is built from.
func buildContext(dockerfile string) (manifests.Digest, error) {
	if dockerfile == dataset.ProbeImage {
		return manifests.Sum([]byte(prometheus.Dockerfile)), nil
	}
	return builder.Context(filepath.Dir(dockerfile))
}

func (c *capturer) findBuilder(ctx context.Context) (builder.Builder, error) {
	b, err := once(c, builderKey{}, func() (builder.Builder, error) { return builder.Find(ctx, c.opts.Builder) })
	if err != nil {
		return "", fmt.Errorf("%w; install or start Docker, Podman or Buildah, or name a built image with --image", err)
	}
	return b, nil
}

// builtBefore returns what an earlier capture under this name built from the same folder, for the same commit.
// Another build would give other files, and so could not resume it.
func (c *capturer) builtBefore(row *dataset.Row, reference string) *environment {
	for _, old := range append([]*manifests.Instance{c.named.Find(row.ID)}, c.earlier(row.ID)...) {
		if old != nil && old.Image.Reference == reference && c.hasClone(old, row.Clone) {
			return &environment{document: old.Environment, digest: old.Inputs[manifests.InputEnvironment], image: old.Image, created: old.Pin.Date}
		}
	}
	return nil
}
