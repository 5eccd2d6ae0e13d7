package trial

import (
	"bytes"
	"context"
	"fmt"

	"reprise/internal/recording"
	"reprise/internal/sandbox"
	"reprise/manifests"
)

const (
	servicesDir = ownDir + "/services/"
	// mostStartTime is how many seconds a service may take to be ready, unless the timeout is less.
	mostStartTime = 120
)

// starter takes a shell, a service's command, its check and its log. It is one
// command, since what runs in the background may be held still between two.
// A service that exits with 0 may have left a daemon behind.
const starter = `"$1" -c "$2" >"$4" 2>&1 </dev/null &
service=$!
until "$1" -c "$3" >/dev/null 2>&1; do
	if [ -n "$service" ] && ! kill -0 "$service" 2>/dev/null; then
		wait "$service" || exit
		service=
	fi
	sleep 0.1 2>/dev/null
done
exit 0`

// startServices returns once each service, in order, is ready. They end with the sandbox.
func (j *job) startServices(ctx context.Context, shell string) error {
	for _, service := range j.tests.Services {
		if err := j.startService(ctx, shell, service); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) startService(ctx context.Context, shell string, service manifests.Service) error {
	dir := servicesDir + service.Name
	certificate, key, err := recording.Certificate(append([]string{"localhost", "127.0.0.1"}, service.Hosts...))
	if err != nil {
		return fmt.Errorf("make a certificate for the service %s: %w", service.Name, err)
	}
	if err := j.box.WriteFile(ctx, dir+"/certificate.pem", sandbox.File{Data: certificate, Mode: 0o644}); err != nil {
		return err
	}
	if err := j.box.WriteFile(ctx, dir+"/key.pem", sandbox.File{Data: key, Mode: 0o600}); err != nil {
		return err
	}
	c := j.inRepository(shell, "-c", starter, shell, shell, service.Command, service.Ready, dir+"/log")
	c.env = []string{"REPRISE_CERTIFICATE=" + dir + "/certificate.pem", "REPRISE_KEY=" + dir + "/key.pem"}
	ctx, cancel := within(ctx, min(j.settings.TimeoutSeconds, mostStartTime), "the wait for the service "+service.Name)
	defer cancel()
	code, err := j.exec(ctx, c, j.newLog())
	if err != nil || code == 0 {
		return err
	}
	output, err := j.box.ReadFile(ctx, dir+"/log", maxFileSize)
	if err != nil && !sandbox.Refused(err) {
		return err
	}
	const shown = 500
	last := bytes.TrimSpace(output.Data[max(len(output.Data)-shown, 0):])
	return &ending{manifests.NotRun, fmt.Sprintf("the service %s exited with status %d before it was ready: %s", service.Name, code, last)}
}
