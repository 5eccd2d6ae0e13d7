package oci_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"reprise/internal/disk"
)

// umoci unpacks an image of a layout and returns its root. For an ordinary user
// it notes owners in xattrs, and makes empty files in the place of devices.
func umoci(t *testing.T, reference string) (string, error) {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "bundle")
	t.Cleanup(func() { check(disk.RemoveAll(bundle)) })
	args := []string{"unpack", "--image", strings.TrimPrefix(reference, "oci:"), bundle}
	if os.Getuid() != 0 {
		args = slices.Insert(args, 1, "--rootless")
	}
	_, err := try(t, "umoci", args...)
	return filepath.Join(bundle, "rootfs"), err
}

// wantUnpacksTo compares a root that umoci made from an original image with the
// one that it makes from an export.
func wantUnpacksTo(t *testing.T, original, export string) {
	t.Helper()
	root, err := umoci(t, export)
	if err != nil {
		t.Fatal(err)
	}
	// A folder that a layer only implies, and the one around it, get the time of
	// unpacking. No export can repeat that.
	undated := map[string]bool{}
	born := must(os.Stat(filepath.Join(original, "../.."))).ModTime().Add(-time.Second)
	check(filepath.Walk(original, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() && info.ModTime().After(born) {
			undated[must(filepath.Rel(original, path))] = true
		}
		return err
	}))
	if diff := differences(snapshot(original, undated), snapshot(root, undated)); diff != "" {
		t.Errorf("the export differs from the original:\n%s", diff)
	}
}

// snapshot describes every entry below root as the kernel reports it.
func snapshot(root string, undated map[string]bool) map[string]string {
	entries, firstName := map[string]string{}, map[uint64]string{}
	check(filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		var st unix.Stat_t
		check(unix.Lstat(path, &st))
		name := must(filepath.Rel(root, path))
		if firstName[st.Ino] == "" {
			firstName[st.Ino] = name
		}
		text := fmt.Sprintf("mode %o owner %d:%d device %d inode of %q xattrs %q", st.Mode, st.Uid, st.Gid, st.Rdev, firstName[st.Ino], xattrs(path))
		if !undated[name] {
			text += fmt.Sprintf(" time %d.%09d", st.Mtim.Sec, st.Mtim.Nsec)
		}
		switch d.Type() {
		case 0:
			text += fmt.Sprintf(" links %d content %x", st.Nlink, sha256.Sum256(must(os.ReadFile(path))))
		case fs.ModeSymlink:
			text += fmt.Sprintf(" target %q", must(os.Readlink(path)))
		}
		entries[name] = text
		return nil
	}))
	return entries
}

func xattrs(path string) (list []string) {
	buf := make([]byte, 4096)
	n, _ := unix.Llistxattr(path, buf) // a file system may have none
	for _, name := range strings.FieldsFunc(string(buf[:max(n, 0)]), func(r rune) bool { return r == 0 }) {
		list = append(list, name+"="+string(buf[:must(unix.Lgetxattr(path, name, buf))]))
	}
	slices.Sort(list)
	return list
}

func differences(want, got map[string]string) string {
	var lines []string
	for name, text := range want {
		if got[name] != text {
			lines = append(lines, fmt.Sprintf("%q\n  want %s\n  got  %s", name, text, got[name]))
		}
	}
	for name, text := range got {
		if want[name] == "" {
			lines = append(lines, fmt.Sprintf("%q\n  extra %s", name, text))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines[:min(len(lines), 20)], "\n")
}
