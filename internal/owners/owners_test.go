package owners_test

import (
	"errors"
	"strings"
	"testing"

	"reprise/internal/owners"
	"reprise/manifests"
)

func TestCheckoutAndRest(t *testing.T) {
	f := files{"testbed/.git/HEAD": "", "testbed/empty/": "", "testbed2/f": "", "root/.bashrc": "", "top": "", "tmp/": "", "caf\xe9/f": ""}
	f.want(t, map[string][]string{
		"checkout testbed": {"testbed", "testbed/.git/HEAD", "testbed/empty"},
		"rest /testbed2":   {"testbed2/f"},
		"rest /root":       {"root", "root/.bashrc"},
		"rest /caf?":       {"caf\xe9/f"},
		"rest /":           {".", "top", "tmp"},
	})
	for checkout, want := range map[string]string{"absent": "rest /testbed", "/": "checkout /"} {
		if got := f.split(t, checkout)["testbed/.git/HEAD"]; got != want {
			t.Errorf("with the checkout at %s, got %q, want %q", checkout, got, want)
		}
	}
	files{}.want(t, map[string][]string{"rest /": {"."}})
}

// withRecords puts one text in the place of every description of a package, and
// another in the place of every list of files.
func withRecords(description, list string) files {
	return files{
		"var/lib/dpkg/status": description, "var/lib/dpkg/info/a.list": list, "lib/apk/db/installed": description + list,
		"conda-meta/a.json": description, "pkgs/a/info/index.json": description, "node_modules/a/package.json": description,
		"a.dist-info/METADATA": description, "a.dist-info/RECORD": list, "a.egg/EGG-INFO/PKG-INFO": description,
		"a.egg-info/PKG-INFO": description, "a.egg-info/installed-files.txt": list,
		"loop": "-> loop", "a.py": "", "__pycache__/a.pyc": "", "testbed/f": "", "usr/empty/": "",
	}
}

func TestMalformedRecordsCountAsTheRest(t *testing.T) {
	for _, description := range []string{"", "\x00\xff", "null", "[]", `{"name":"a"`, `{"name":1}`, `{"version":"1","files":["a.py"]}`, "Version: 1\nV:1\n", "-> loop", "-> /usr"} {
		for path, owner := range withRecords(description, "a.py\n").split(t, "testbed") {
			if !strings.HasPrefix(owner, "rest ") && !strings.HasPrefix(path, "testbed") {
				t.Errorf("with the record %q, %s belongs to %s", description, path, owner)
			}
		}
	}
}

func TestNamesAreFitToPrint(t *testing.T) {
	f := files{"node_modules/a/package.json": `{"name":"a\u001b[2J","version":"` + strings.Repeat("9", 1000) + `"}`}
	f.want(t, map[string][]string{"npm a?[2J " + strings.Repeat("9", 255) + " /node_modules": {"node_modules/a"}})
}

func TestADamagedStoreIsNotPassedOver(t *testing.T) {
	root, read := withRecords("", "").tree()
	damage := errors.New("damaged")
	_, err := owners.Split(root, nil, func(d manifests.Digest) ([]byte, error) {
		defer func() { damage = nil }() // later reads succeed
		data, _ := read(d)
		return data, damage
	})
	if err == nil {
		t.Error("got no error")
	}
}

func FuzzRecords(f *testing.F) {
	const paths = "\n/\n.\n../../..\n/testbed\nloop/x\na.py/x\n\"a.py\nusr/empty/\n\x00\nR:a.py\n"
	f.Add("Package: a\nP:a\nName: a\nVersion: 1\n", paths)
	f.Add(`{"name":"a","version":"1","files":["","/","../..","loop/x","a.py","testbed"]}`, paths)
	f.Fuzz(func(t *testing.T, description, list string) {
		got := withRecords(description, list).split(t, "testbed")
		if got["."] != "rest /" || got["testbed"] != "checkout testbed" {
			t.Errorf("the root belongs to %s, and the checkout to %s", got["."], got["testbed"])
		}
	})
}
