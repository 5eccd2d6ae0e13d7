package oci

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
)

// imageID is an id as `docker images` prints it, short or in full.
var imageID = regexp.MustCompile(`^[0-9a-f]{12,64}$`)

// openDaemon asks the Docker Engine API, which Podman also serves, for what
// `docker save` writes.
func (img *Image) openDaemon(ctx context.Context, image string, opts Options) error {
	host := cmp.Or(os.Getenv("DOCKER_HOST"), "unix:///var/run/docker.sock")
	network, address, _ := strings.Cut(host, "://")
	if network != "unix" && network != "tcp" || os.Getenv("DOCKER_TLS_VERIFY") != "" {
		return fmt.Errorf("DOCKER_HOST is %s, and only a plain unix:// or tcp:// daemon can be read: run `docker save`, and pass docker-archive:FILE", host)
	}
	// With no tag, the daemon would send every tag of the repository.
	if !strings.Contains(path.Base(image), ":") && !imageID.MatchString(image) {
		image += ":latest"
	}
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, address)
	}}
	defer transport.CloseIdleConnections()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://docker/images/get?names="+url.QueryEscape(image), nil)
	if err != nil {
		return err
	}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("reach the daemon at %s (set DOCKER_HOST for another): %w", host, err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		var reply struct{ Message string }
		_ = json.NewDecoder(io.LimitReader(resp.Body, maxJSON)).Decode(&reply) // the status says enough
		return fmt.Errorf("the daemon answered %s: %s", resp.Status, reply.Message)
	}
	return img.spoolArchive(ctx, resp.Body, "", opts)
}
