package oci_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"reprise/internal/testenv"
)

const user, password = "reader", "not-a-secret"

// registry is a real one on a socket of its own, behind a proxy on loopback that
// counts requests and can spoil them.
type registry struct {
	host    string
	backend http.Handler

	mu    sync.Mutex
	seen  []string
	fault fault
}

// fault answers a request in the registry's place, or returns false.
type fault func(w http.ResponseWriter, req *http.Request) bool

func startRegistry(t *testing.T) *registry {
	dir := socketDir(t)
	check(os.WriteFile(dir+"/htpasswd", []byte(run(t, "htpasswd", "-nbB", "-C", "4", user, password)), 0o600))
	check(os.WriteFile(dir+"/config.yml", fmt.Appendf(nil, `
version: 0.1
storage: {filesystem: {rootdirectory: %[1]s/data}}
http: {net: unix, addr: %[1]s/socket, relativeurls: true}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
`, dir), 0o600))
	cmd := exec.Command(testenv.Program(t, "docker-registry"), "serve", dir+"/config.yml")
	cmd.Env = []string{} // it takes REGISTRY_AUTH_FILE for a setting
	if err := serve(t, cmd, dir+"/socket"); err != nil {
		t.Fatal(err)
	}
	r := &registry{backend: &httputil.ReverseProxy{
		Rewrite:   func(p *httputil.ProxyRequest) { p.Out.URL.Scheme, p.Out.URL.Host = "http", p.In.Host },
		Transport: &http.Transport{Dial: func(_, _ string) (net.Conn, error) { return net.Dial("unix", dir+"/socket") }},
	}}
	proxy := httptest.NewServer(r)
	t.Cleanup(proxy.Close)
	r.host = proxy.Listener.Addr().String()
	return r
}

func (r *registry) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	r.mu.Lock()
	r.seen = append(r.seen, req.URL.Path)
	f := r.fault
	r.mu.Unlock()
	if f == nil || !f(w, req) {
		r.backend.ServeHTTP(w, req)
	}
}

// spoil forgets the requests so far, and answers the next ones whose path has
// the given ending with one handler each.
func (r *registry) spoil(ending string, handlers ...http.HandlerFunc) {
	next := make(chan http.HandlerFunc, len(handlers))
	for _, h := range handlers {
		next <- h
	}
	close(next)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = nil
	r.fault = func(w http.ResponseWriter, req *http.Request) bool {
		if !strings.HasSuffix(req.URL.Path, ending) {
			return false
		}
		h, ok := <-next
		if ok {
			h(w, req)
		}
		return ok
	}
}

// useTokens has the proxy ask for bearer tokens, as public registries do, until
// the next call of spoil. Each token expires after one request.
func (r *registry) useTokens() {
	var current atomic.Int64
	r.mu.Lock()
	defer r.mu.Unlock()
	r.seen = nil
	r.fault = func(w http.ResponseWriter, req *http.Request) bool {
		token := fmt.Sprint("token", current.Load())
		switch u, p, _ := req.BasicAuth(); {
		case req.URL.Path == "/token" && u == user && p == password:
			_, _ = fmt.Fprintf(w, `{"token":%q}`, token)
		case req.Header.Get("Authorization") == "Bearer "+token:
			current.Add(1)
			req.SetBasicAuth(user, password)
			return false
		default:
			w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer realm="http://%s/token",service="test"`, r.host))
			w.WriteHeader(http.StatusUnauthorized)
		}
		return true
	}
}

func (r *registry) wantRequests(t *testing.T, ending string, want int) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if got := strings.Count(strings.Join(r.seen, "\n")+"\n", ending+"\n"); got != want {
		t.Errorf("got %d requests for %s, want %d", got, ending, want)
	}
}

func (r *registry) push(t *testing.T, source, name string, flags ...string) string {
	args := append([]string{"copy", "--all", "--dest-tls-verify=false", "--dest-creds", user + ":" + password}, flags...)
	skopeo(t, append(args, source, "docker://"+r.host+"/"+name)...)
	return r.host + "/" + name
}

// logIn writes Docker's credentials file.
func (r *registry) logIn(t *testing.T, password string) {
	dir, auth := t.TempDir(), base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	check(os.WriteFile(filepath.Join(dir, "config.json"), fmt.Appendf(nil, `{"auths":{%q:{"auth":%q}}}`, r.host, auth), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
}

// socketDir has a shorter path than t.TempDir, as a socket needs.
func socketDir(t *testing.T) string {
	dir := must(os.MkdirTemp("", "reprise-"))
	t.Cleanup(func() { check(os.RemoveAll(dir)) })
	return dir
}

// serve runs a server until the test ends, and waits for its socket.
func serve(t *testing.T, cmd *exec.Cmd, socket string) error {
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the log says more
		close(ended)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-ended
	})
	for {
		select {
		case <-ended:
			return fmt.Errorf("%s ended:\n%s", cmd.Path, must(os.ReadFile(log.Name())))
		case <-time.After(20 * time.Millisecond):
			if conn, err := net.Dial("unix", socket); err == nil {
				return conn.Close()
			}
		}
	}
}
