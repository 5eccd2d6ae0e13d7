package report

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"reprise/internal/suitetest"
	"reprise/internal/testenv"
)

var keepPages = flag.String("pages", "", "keep the pages that the tests open in this `folder`")

// browser is a tab of headless Chromium, driven by the DevTools protocol over two pipes.
type browser struct {
	t       *testing.T
	in, out *os.File
	replies *bufio.Reader
	id      int
	session string
	// events has the parameters of each event since the page was opened.
	events map[string][]string
}

type object = map[string]any

func newBrowser(t *testing.T) *browser {
	cmd := exec.Command(testenv.Program(t, "chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--remote-debugging-pipe",
		"--user-data-dir="+suitetest.Dir(t), "about:blank")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	theirIn, in, err := os.Pipe()
	suitetest.Must(t, err)
	out, theirOut, err := os.Pipe()
	suitetest.Must(t, err)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirIn, theirOut}, &syscall.SysProcAttr{Setpgid: true}
	cmd.Env = append(os.Environ(), "TMPDIR="+suitetest.Dir(t))
	// Wait then lasts until each of its processes has closed this, and so has left the profile alone.
	var stderr bytes.Buffer
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Minute
	suitetest.Must(t, errors.Join(cmd.Start(), theirIn.Close(), theirOut.Close()))
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		if err := errors.Join(cmd.Wait(), in.Close(), out.Close()); t.Failed() {
			t.Logf("Chromium: %v\n%.2000s", err, &stderr)
		}
	})
	b := &browser{t: t, in: in, out: out, replies: bufio.NewReader(out), events: map[string][]string{}}
	var ids struct{ TargetID, SessionID string }
	b.call("Target.createTarget", object{"url": "about:blank"}, &ids)
	b.call("Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids)
	b.session = ids.SessionID
	for _, domain := range []string{"Page", "Network", "Runtime", "Log"} {
		b.call(domain+".enable", object{}, nil)
	}
	b.call("Emulation.setFocusEmulationEnabled", object{"enabled": true}, nil)
	return b
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) receive() (m message) {
	b.t.Helper()
	suitetest.Must(b.t, b.out.SetReadDeadline(time.Now().Add(3*time.Minute)))
	data, err := b.replies.ReadBytes(0)
	suitetest.Must(b.t, err)
	suitetest.Must(b.t, json.Unmarshal(data[:len(data)-1], &m))
	if m.Method != "" {
		b.events[m.Method] = append(b.events[m.Method], string(m.Params))
	}
	return m
}

func (b *browser) call(method string, params object, result any) {
	b.t.Helper()
	b.id++
	request := object{"id": b.id, "method": method, "params": params}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	data, err := json.Marshal(request)
	suitetest.Must(b.t, err)
	_, err = b.in.Write(append(data, 0))
	suitetest.Must(b.t, err)
	m := b.receive()
	for m.ID != b.id {
		m = b.receive()
	}
	if m.Error != nil {
		b.t.Fatalf("%s: %s", method, m.Error)
	} else if result != nil {
		suitetest.Must(b.t, json.Unmarshal(m.Result, result))
	}
}

// open loads the page of r in a wide, light window, and returns its size.
func (b *browser) open(name string, r *Runs) int {
	b.t.Helper()
	page, err := r.HTML(b.t.Context())
	suitetest.Must(b.t, err)
	path, err := filepath.Abs(filepath.Join(cmp.Or(*keepPages, b.t.TempDir()), name+".html"))
	suitetest.Must(b.t, errors.Join(err, os.WriteFile(path, page, 0o644)))
	b.resize(1280)
	b.scheme("light")
	b.load("Page.navigate", object{"url": (&url.URL{Scheme: "file", Path: path}).String()})
	return len(page)
}

func (b *browser) load(method string, params object) {
	clear(b.events)
	b.call(method, params, nil)
	for b.events["Page.frameNavigated"] == nil {
		b.receive()
	}
	b.call("Runtime.evaluate", object{"awaitPromise": true,
		"expression": `new Promise((done) => document.readyState === "complete" ? done() : addEventListener("load", done))`}, nil)
}

func (b *browser) resize(width int) {
	b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}, nil)
}

func (b *browser) scheme(name string) {
	b.call("Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": name}}}, nil)
}

// eval gives an expression's value as a string. It may use $ and $$, as in a console.
func (b *browser) eval(expression string) string {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", object{"expression": "String(" + expression + ")", "includeCommandLineAPI": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *browser) want(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %.1000q, want %q", expression, got, want)
	}
}

// press presses keys, each a character or a name such as "Enter".
func (b *browser) press(keys ...string) {
	codes := map[string]int{"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
	for _, key := range keys {
		down := object{"type": "keyDown", "key": key, "windowsVirtualKeyCode": codes[key]}
		if key == "Enter" {
			down["text"] = "\r"
		} else if len(key) == 1 {
			down["text"] = key
		}
		b.call("Input.dispatchKeyEvent", down, nil)
		b.call("Input.dispatchKeyEvent", object{"type": "keyUp", "key": key, "windowsVirtualKeyCode": codes[key]}, nil)
	}
}

// wantQuiet checks that the page asked for nothing but itself, threw nothing and broke no policy.
func (b *browser) wantQuiet() {
	b.t.Helper()
	b.want("window.pwned", "undefined")
	for event, want := range map[string]int{"Network.requestWillBeSent": 1, "Runtime.exceptionThrown": 0, "Log.entryAdded": 0} {
		if got := b.events[event]; len(got) != want {
			b.t.Errorf("got %d of %s, want %d: %.2000s", len(got), event, want, got)
		}
	}
}
