package tracer_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"reprise/internal/suitetest"
	"reprise/internal/testenv"
)

var update = flag.Bool("update", false, "write page.bin")

func build(t *testing.T, program string, args ...string) {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, program), args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", cmd, err, out)
	}
}

func TestThePageIsBuiltFromItsSource(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("it needs the GNU assembler for amd64")
	}
	object := filepath.Join(t.TempDir(), "page")
	build(t, "as", "page.asm", "-o", object)
	build(t, "objcopy", "-O", "binary", "-j", ".text", object)
	want, err := os.ReadFile(object)
	suitetest.Must(t, err)
	if *update {
		suitetest.Must(t, os.WriteFile("page.bin", want, 0o644))
	}
	if got, _ := os.ReadFile("page.bin"); !bytes.Equal(got, want) {
		t.Error("page.bin is not what page.asm gives: run `go test ./internal/tracer -update`")
	}
}
