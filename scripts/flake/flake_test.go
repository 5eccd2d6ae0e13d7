// Package flake holds flake.nix to the module, as far as that can be done with no nixpkgs.
package flake

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/internal/testenv"
)

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = testenv.Root(), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// nix returns a way to run Nix offline, with a store and a home of its own.
func nix(t *testing.T) func(args ...string) string {
	program, dir := testenv.Program(t, "nix"), suitetest.Dir(t)
	return func(args ...string) string {
		t.Helper()
		return output(t, "env", append([]string{"-i", "USER=test", "HOME=" + dir, program,
			"--extra-experimental-features", "nix-command flakes", "--offline", "--store", dir + "/store"}, args...)...)
	}
}

func read(t *testing.T, name string) []byte {
	data, err := os.ReadFile(filepath.Join(testenv.Root(), name))
	suitetest.Must(t, err)
	return data
}

func TestVendorHash(t *testing.T) {
	nix, vendor := nix(t), filepath.Join(t.TempDir(), "vendor")
	read(t, "go.sum") // so that Go's test cache sees a change of dependencies
	output(t, "go", "mod", "vendor", "-o", vendor)
	if want := `vendorHash = "` + nix("hash", "path", vendor) + `";`; !bytes.Contains(read(t, "flake.nix"), []byte(want)) {
		t.Errorf("flake.nix should have: %s", want)
	}
}

// Nix parses the flake, and fails if it would have to change the lock.
func TestLockFitsTheFlake(t *testing.T) {
	nix, dir := nix(t), t.TempDir()
	for _, name := range []string{"flake.nix", "flake.lock"} {
		suitetest.Must(t, os.WriteFile(filepath.Join(dir, name), read(t, name), 0o644))
	}
	if out := nix("flake", "metadata", "--json", "--no-update-lock-file", "path:"+dir); !strings.Contains(out, `"repo":"nixpkgs"`) {
		t.Errorf("got %s", out)
	}
}
