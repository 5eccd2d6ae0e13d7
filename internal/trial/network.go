package trial

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"reprise/internal/recording"
	"reprise/internal/sandbox"
	"reprise/manifests"
)

// flagUnrecorded marks a result that has a recording, and asked for more than it holds.
const flagUnrecorded = "unrecorded_request"

// Through returns a Runner whose trials are answered by rec, in place of their own
// recording. Their results are not a function of their inputs, and must not be kept.
func (r *Runner) Through(rec *recording.Recorder) *Runner {
	through := *r
	through.recorder = rec
	return &through
}

// withNetwork answers the sandbox's requests for as long as do runs, and notes those that had no answer.
func (j *job) withNetwork(ctx context.Context, rec *recording.Recorder, do func() error) (err error) {
	var source recording.Source = rec
	recorded := j.result.Inputs[manifests.InputNetwork]
	if rec == nil {
		if source, err = recording.NewPlayer(j.store, recorded); err != nil {
			return err
		}
	}
	server, err := recording.Serve(ctx, j.box, source)
	if err != nil {
		return err
	}
	var local []string
	for _, service := range j.tests.Services {
		local = append(local, service.Hosts...)
	}
	if rec != nil || !recorded.IsZero() || len(local) > 0 {
		err = j.introduceHosts(ctx, local, server.Hosts())
	}
	if err == nil {
		err = do()
	}
	missed, fault := server.Close()
	// Some resolvers ask a name server before they read /etc/hosts.
	missed = slices.DeleteFunc(missed, func(name string) bool {
		return name == "localhost" || name == sandbox.Hostname || slices.Contains(local, name)
	})
	if j.result.Observation.Unrecorded = missed; len(missed) > 0 && !recorded.IsZero() {
		j.flag(flagUnrecorded)
	}
	return cmp.Or(fault, err)
}

// noRetries keeps package managers from waiting minutes for what was not recorded.
var noRetries = []string{"npm_config_fetch_retries=0", "CARGO_NET_RETRY=0"}

// introduceHosts makes the services' names and the recorded ones resolve, and their certificates trusted.
func (j *job) introduceHosts(ctx context.Context, local []string, recordedLines string) error {
	var lines strings.Builder
	for _, host := range local {
		lines.WriteString("127.0.0.1\t" + host + "\n")
	}
	if err := j.appendTo(ctx, "/etc/hosts", lines.String()+recordedLines); err != nil {
		return err
	}
	j.networkEnv = slices.Clone(noRetries)
	return j.trustAuthority(ctx)
}

// appendTo adds to a file, or makes it. An image that has something else there goes without.
func (j *job) appendTo(ctx context.Context, name, text string) error {
	const mostLinks = 8
	f, err := j.box.ReadFile(ctx, name, maxFileSize)
	for i := 0; err == nil && f.Mode&fs.ModeSymlink != 0 && i < mostLinks; i++ {
		if target := string(f.Data); path.IsAbs(target) {
			name = target
		} else {
			name = path.Join(path.Dir(name), target)
		}
		f, err = j.box.ReadFile(ctx, name, maxFileSize)
	}
	if err == nil || sandbox.Refused(err) {
		err = j.box.WriteFile(ctx, name, sandbox.File{Data: append(f.Data, text...), Mode: 0o644})
	}
	if sandbox.Refused(err) {
		return nil
	}
	return err
}
