package trial

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"

	"reprise/internal/diff"
	"reprise/internal/grade"
	"reprise/internal/sandbox"
	"reprise/manifests"
)

// commandTests is a suite file's command, with what its test patch makes of the captured files.
type commandTests struct {
	*job
	shell   string
	changes diff.Changes
	// stale are the files that matched the JUnit pattern before the command ran. They are no evidence.
	stale []sandbox.Match
}

func (j *job) loadCommand(ctx context.Context) (hiddenTests, error) {
	t := &commandTests{job: j}
	var err error
	if t.shell, err = j.shell(ctx); err != nil || j.tests.TestPatch.IsZero() {
		return t, err
	}
	patch, err := j.store.Bytes(j.tests.TestPatch)
	if err != nil {
		return nil, err
	}
	t.changes, err = j.changesOf(ctx, patch)
	if rejected, ok := errors.AsType[*diff.RejectError](err); ok {
		return nil, &ending{manifests.NotRun, "the test patch does not apply: " + rejected.Reason}
	}
	return t, blame(err, manifests.NotRun, "the test patch does not apply")
}

func (t *commandTests) install(ctx context.Context) (command, error) {
	c := t.inRepository(t.shell, evalFile)
	if err := t.write(ctx, t.changes); err != nil {
		return c, err
	}
	err := t.startServices(ctx, t.shell)
	if err != nil {
		return c, err
	}
	if t.stale, err = t.matchReports(ctx); err != nil {
		return c, err
	}
	return c, t.box.WriteFile(ctx, evalFile, sandbox.File{Data: []byte(t.tests.Command + "\n"), Mode: 0o644})
}

func (t *commandTests) run(ctx context.Context, c command) (grade.Evidence, error) {
	output, code, err := t.timed(ctx, c)
	if err != nil {
		return grade.Evidence{Log: output}, err
	}
	reports, err := t.readReports(ctx)
	return grade.Evidence{Log: grade.Frame(output, code), Reports: reports}, blame(err, manifests.NotRun, "read the JUnit reports")
}

var globCharacter = regexp.MustCompile(`[*?[{\\]`)

func (t *commandTests) matchReports(ctx context.Context) ([]sandbox.Match, error) {
	if t.tests.JUnit == "" {
		return nil, nil
	}
	return t.box.Glob(ctx, path.Join(globCharacter.ReplaceAllString(t.env.Config.Repository, `\$0`), t.tests.JUnit))
}

func (t *commandTests) readReports(ctx context.Context) ([][]byte, error) {
	matches, err := t.matchReports(ctx)
	if err != nil {
		return nil, err
	}
	var reports [][]byte
	room := int64(maxFileSize)
	for _, m := range matches {
		if slices.Contains(t.stale, m) {
			continue
		}
		f, err := t.box.ReadFile(ctx, m.Path, room)
		if err != nil {
			return nil, err
		}
		room -= int64(len(f.Data))
		reports = append(reports, f.Data)
	}
	return reports, nil
}
