package doctor

import (
	"strings"
	"testing"
	"testing/fstest"

	"reprise/internal/sandbox"
)

func TestRemedies(t *testing.T) {
	const kernel = "proc/sys/kernel/"
	for _, c := range []struct {
		step        sandbox.Step
		file, value string
		storeType   string
		want        string
	}{
		{sandbox.StepNamespaces, kernel + "apparmor_restrict_unprivileged_userns", "1", "ext4", "flags=(unconfined) { userns, }"},
		{sandbox.StepNamespaces, kernel + "apparmor_restrict_unprivileged_userns", "0", "ext4", "A seccomp filter"},
		{sandbox.StepNamespaces, kernel + "unprivileged_userns_clone", "0", "ext4", "unprivileged_userns_clone=1"},
		{sandbox.StepNamespaces, "proc/sys/user/max_user_namespaces", "0", "ext4", "user.max_user_namespaces="},
		{sandbox.StepNamespaces, ".dockerenv", "", "overlayfs", "seccomp=unconfined"},
		{sandbox.StepProc, "run/.containerenv", "", "ext4", "systempaths=unconfined"},
		{sandbox.StepOverlay, ".dockerenv", "", "overlayfs", "that means a volume"},
		{sandbox.StepOverlay, "etc/motd", "", "nfs", "cannot write to nfs"},
		{sandbox.StepOverlay, "proc/filesystems", "\text4", "ext4", "modprobe overlay"},
		{sandbox.StepOverlay, kernel + "osrelease", "5.10.0-9-amd64", "ext4", "5.11 or later"},
		{sandbox.StepNamespaces, kernel + "ostype", "", "ext4", "needs Linux"},
	} {
		files := fstest.MapFS{
			kernel + "ostype":    {Data: []byte("Linux\n")},
			kernel + "osrelease": {Data: []byte("6.8.0-31-generic\n")},
			"proc/filesystems":   {Data: []byte("\text4\nnodev\toverlay\n")},
		}
		files[c.file] = &fstest.MapFile{Data: []byte(c.value + "\n")}
		h := host{files: files, getenv: func(string) string { return "" }, storeType: c.storeType}
		if got := h.remedy(&sandbox.StartError{Step: c.step}); !strings.Contains(got, c.want) {
			t.Errorf("%+v gave:\n%s", c, got)
		}
	}
}
