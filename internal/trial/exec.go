package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reprise/internal/longtext"
	"reprise/internal/rootfs"
	"reprise/internal/sandbox"
	"reprise/manifests"
)

// With no network, pip would retry for ten seconds before it fails in the same way.
// It still tries once, which shows the host that it wants.
var offline = []string{"PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1"}

// command is a program, where it starts, and the variables that it gets beyond the image's.
type command struct {
	args []string
	dir  string
	env  []string
}

func (j *job) inRepository(args ...string) command {
	return command{args: args, dir: j.env.Config.Repository}
}

func (j *job) sandboxed(c command) sandbox.Command {
	return sandbox.Command{Args: c.args, Dir: c.dir, Env: rootfs.Environ(j.env.Config, slices.Concat(c.env, offline, j.networkEnv)...)}
}

// exec runs a command and adds its output to a log.
func (j *job) exec(ctx context.Context, c command, out *log) (int, error) {
	sc := j.sandboxed(c)
	sc.Output = out
	code, err := j.box.Exec(ctx, sc)
	if err == nil && code == terminated {
		err = outlive(ctx)
	}
	return code, err
}

// terminated is the status of a command that SIGTERM ended.
const terminated = 128 + 15

// outlive waits to see whether a signal is coming for us too. A scheduler ends a job by signalling each
// of its processes, so a command may die a moment before we hear of it, and that must not become a verdict.
func outlive(ctx context.Context) error {
	select {
	case <-ctx.Done():
		if _, late := errors.AsType[*ending](context.Cause(ctx)); !late { // the command ended in time
			return context.Cause(ctx)
		}
	case <-time.After(500 * time.Millisecond):
	}
	return nil
}

// within gives a stage its time. Running out of it ends the sandbox, with an *ending
// as the cause. Time is counted in ticks, which a process that is suspended misses:
// a program may have been waiting for it to read all the while.
func within(parent context.Context, seconds int, stage string) (context.Context, context.CancelFunc) {
	const ticksPerSecond = 10
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		ticker := time.NewTicker(time.Second / ticksPerSecond)
		defer ticker.Stop()
		for range seconds * ticksPerSecond {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
		}
		cancel(&ending{manifests.Timeout, fmt.Sprintf("%s did not end within %d s", stage, seconds)})
	}()
	return ctx, func() { cancel(nil) }
}

// log collects output, and ends the sandbox when it is over the limit.
type log struct {
	longtext.Spool
	job *job
}

// newLog returns one that lasts as long as the job's sandbox.
func (j *job) newLog() *log {
	l := &log{longtext.Spool{Scratch: j.store.LocalScratch}, j}
	j.logs = append(j.logs, l)
	return l
}

func (j *job) closeLogs() {
	for _, l := range j.logs {
		l.Close()
	}
	j.logs = nil
}

func (l *log) Write(p []byte) (int, error) {
	limit := l.job.settings.LogBytes
	if room := limit - l.Text().Size(); int64(len(p)) > room {
		n, err := l.Spool.Write(p[:max(room, 0)])
		l.job.flag(flagLogLimit)
		return n, cmp.Or[error](err, &ending{manifests.Unresolved, fmt.Sprintf("the output went over the limit of %d bytes", limit)})
	}
	return l.Spool.Write(p)
}

// say adds a line of our own, whatever the limit.
func (l *log) say(line string) { _, _ = l.Spool.Write([]byte(line + "\n")) } // the text's Err has it

// The flags that a trial adds to those of its verdict.
const (
	flagLogLimit      = "log_limit"
	flagInstallFailed = "install_failed"
	flagNoSpace       = "no_space"
	flagHarnessError  = "harness_error"
)

func (j *job) flag(flags ...string) {
	j.result.Observation.Flags = append(j.result.Observation.Flags, flags...)
}

// keep stores data and notes its digest. A failure to do so outranks the stage's own error.
func (j *job) keep(d *manifests.Digest, data []byte, stageErr error) error {
	return j.keepText(d, longtext.Of(data), stageErr)
}

func (j *job) keepText(d *manifests.Digest, text longtext.Text, stageErr error) error {
	if errors.Is(stageErr, context.Canceled) {
		return stageErr
	}
	b := j.store.NewBatch()
	defer b.Discard()
	stored, _, err := b.Put(text.Reader())
	if err = cmp.Or(err, text.Err()); err == nil {
		err = b.Commit()
	}
	if err != nil {
		return err
	}
	*d = stored
	return stageErr
}
