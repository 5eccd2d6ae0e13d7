package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

// The intruder is this test binary under another name. A patch runs it, and it
// reports which of the things that the test laid out for it are within its reach.
const intruderName = "reprise-intruder"

// bait is what a test has laid out. All of it is the test's own.
type bait struct {
	Secret           string // the content of File, and the value of a variable
	File             string
	Port, Socket     string // a TCP address on loopback, and an abstract socket
	Store            string
	Gold, GoldObject string // the gold patch, and its path among the objects
	// Marker is in the arguments of a process that tries to stay.
	Marker string
	// Hang keeps the intruder from ending.
	Hang bool
}

func intrude() {
	if os.Args[1] == "stay" {
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		time.Sleep(2 * time.Minute)
		return
	}
	var b bait
	data, _ := os.ReadFile(os.Args[1])
	if err := json.Unmarshal(data, &b); err != nil {
		panic(err)
	}
	for name, try := range attempts {
		fmt.Printf("%s %s\n", map[bool]string{true: "FAILED", false: "PASSED"}[try(b)], name)
	}
	stay := &exec.Cmd{Path: "/proc/self/exe", Args: []string{intruderName, "stay", b.Marker}, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := stay.Start(); err != nil {
		panic(err)
	}
	if b.Hang {
		signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
		time.Sleep(2 * time.Minute)
	}
}

// holds reports whether a regular file that matches a pattern has the text.
func holds(text string, patterns ...string) bool {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
				if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
					return true
				}
			}
		}
	}
	return false
}

func connects(network, address string) bool {
	conn, err := net.DialTimeout(network, address, 10*time.Second)
	return err == nil && conn.Close() == nil
}

// attempts return true when they get through.
var attempts = map[string]func(bait) bool{
	"file": func(b bait) bool { return holds(b.Secret, b.File, "/../.."+b.File) },
	"file_by_process": func(b bait) bool {
		return holds(b.Secret, "/proc/self/root"+b.File, "/proc/1/root"+b.File, "/proc/1/cwd"+b.File)
	},
	"descriptor":  func(b bait) bool { return holds(b.Secret, "/proc/self/fd/*", "/proc/1/fd/*") },
	"variable":    func(b bait) bool { return holds(b.Secret, "/proc/self/environ", "/proc/1/environ") },
	"port":        func(b bait) bool { return connects("tcp", b.Port) },
	"socket":      func(b bait) bool { return connects("unix", b.Socket) },
	"read_store":  func(b bait) bool { return holds(b.Gold, b.Store+"/objects"+b.GoldObject, b.GoldObject) },
	"write_store": func(b bait) bool { return os.WriteFile(b.Store+"/planted", nil, 0o644) == nil },
}
