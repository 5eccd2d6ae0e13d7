package owners_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"reprise/internal/testenv"
)

func TestDpkg(t *testing.T) {
	const info = "var/lib/dpkg/info/"
	files{
		"var/lib/dpkg/status": "Package: bash\nArchitecture: amd64\nVersion: 5.2-2\nDescription: a shell\n Version: 0\n .\n Package: other\n\n" +
			"Package: libc6\nArchitecture: amd64\nVersion: 2.36\n\nPackage: libc6\nArchitecture: i386\nVersion: 2.35\n\n" +
			"Package: python3.11\nArchitecture: amd64\nVersion: 1:3.11~rc1\n",
		info + "bash.list":        "/.\n/bin\n/bin/bash\n/bin/rbash\n/usr\n/usr/share\n/usr/share/bash\n/usr/share/removed\n",
		info + "bash.postinst":    "",
		info + "libc6:amd64.list": "/.\n/lib\n/lib/x86_64\n/lib/x86_64/libc.so\n",
		info + "libc6:i386.list":  "/.\n/lib\n/lib/i386\n/lib/i386/libc.so\n",
		info + "python3.11.list":  "/usr/bin/python3.11\n/usr/share/with space",
		info + "unknown.list":     "/usr/bin/stray\n",
		info + "format":           "1",
		"bin":                     "-> usr/bin", "lib": "-> /usr/lib", "usr/bin/rbash": "-> bash",
		"usr/bin/bash": "", "usr/bin/python3.11": "", "usr/bin/stray": "", "usr/share/bash/": "", "usr/share/with space": "",
		"usr/lib/x86_64/libc.so": "", "usr/lib/i386/libc.so": "",
	}.want(t, map[string][]string{
		"dpkg bash 5.2-2":            {"usr/bin/bash", "usr/bin/rbash", "usr/share/bash", info + "bash.list", info + "bash.postinst"},
		"dpkg libc6 2.36":            {"usr/lib/x86_64/libc.so", "usr/lib/x86_64"},
		"dpkg libc6 2.35":            {"usr/lib/i386/libc.so"},
		"dpkg python3.11 1:3.11~rc1": {"usr/bin/python3.11", "usr/share/with space", info + "python3.11.list"},
		"rest /":                     {".", "bin", "lib"},
		"rest /usr":                  {"usr", "usr/bin", "usr/lib", "usr/bin/stray"},
		"rest /var":                  {"var/lib/dpkg/status", info + "format", info + "unknown.list"},
	})
}

func TestRecordsOfRealDpkg(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	run := func(program string, args ...string) {
		cmd := exec.Command(testenv.Program(t, program), args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
	}
	for name, content := range (files{
		"deb/DEBIAN/control": "Package: tool\nVersion: 1:2.0~1\nArchitecture: all\nMaintainer: nobody\nDescription: a tool\n",
		"deb/bin/tool":       "", "root/usr/bin/other": "", "root/var/lib/dpkg/status": "",
	}) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	check(os.Chmod(dir+"/deb/DEBIAN", 0o755))
	check(os.Symlink("usr/bin", dir+"/root/bin"))
	run("dpkg-deb", "--build", "deb", "tool.deb")
	run("dpkg", "--root", dir+"/root", "--log", dir+"/log", "--force-not-root,bad-path", "--install", "tool.deb")

	f, root := files{"bin": "-> usr/bin"}, os.DirFS(dir+"/root")
	check(fs.WalkDir(root, ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() {
			var data []byte
			data, err = fs.ReadFile(root, name)
			f[name] = string(data)
		}
		return err
	}))
	f.want(t, map[string][]string{"dpkg tool 1:2.0~1": {"usr/bin/tool"}, "rest /": {"bin"}, "rest /usr": {"usr/bin/other"}})
}

func TestApk(t *testing.T) {
	files{
		"lib/apk/db/installed": "C:Q1x=\nP:musl\nV:1.2.4-r2\nF:lib\nR:ld-musl.so.1\na:0:0:755\nZ:Q1y=\nR:libc.so\n\n" +
			"P:busybox\nV:1.36\nR:at-root\nF:bin\nR:busybox\nF:etc\nR:securetty\nR:removed\n\n",
		"lib/ld-musl.so.1": "", "lib/libc.so": "-> ld-musl.so.1", "at-root": "", "bin/busybox": "", "bin/sh": "-> busybox", "etc/securetty": "",
	}.want(t, map[string][]string{
		"apk musl 1.2.4-r2": {"lib/ld-musl.so.1", "lib/libc.so"},
		"apk busybox 1.36":  {"at-root", "bin/busybox", "etc/securetty"},
		"rest /bin":         {"bin/sh"},
		"rest /lib":         {"lib/apk/db/installed"},
	})
}
