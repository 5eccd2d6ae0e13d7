package trial

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"syscall"

	"reprise/internal/diff"
	"reprise/internal/sandbox"
)

// maxFileSize bounds a file that a patch edits, and all of a trial's JUnit reports.
const maxFileSize = 256 << 20

// changesOf works out what a patch would do to the repository as it is now.
func (j *job) changesOf(ctx context.Context, patch []byte) (diff.Changes, error) {
	return diff.Apply(patch, func(name string) (*diff.File, error) {
		f, err := j.box.ReadFile(ctx, path.Join(j.env.Config.Repository, name), maxFileSize)
		if errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return &diff.File{Data: f.Data, Mode: f.Mode}, nil
	})
}

// write makes the changes. A path comes before those below it, so a file can become a folder.
func (j *job) write(ctx context.Context, changes diff.Changes) error {
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		target := path.Join(j.env.Config.Repository, name)
		var err error
		if f := changes[name]; f == nil {
			err = j.remove(ctx, name)
		} else {
			err = j.box.WriteFile(ctx, target, sandbox.File{Data: f.Data, Mode: f.Mode})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a file and, as git does, the folders that this leaves empty.
func (j *job) remove(ctx context.Context, name string) error {
	if err := j.box.RemoveAll(ctx, path.Join(j.env.Config.Repository, name)); err != nil {
		return err
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if err := j.box.RemoveDir(ctx, path.Join(j.env.Config.Repository, dir)); sandbox.Refused(err) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// shell returns bash if the image has it, and otherwise /bin/sh.
func (j *job) shell(ctx context.Context) (string, error) {
	code, err := j.exec(ctx, command{args: []string{"bash", "-c", ":"}, dir: "/"}, j.newLog())
	if code != 0 {
		return "/bin/sh", err
	}
	return "bash", err
}
