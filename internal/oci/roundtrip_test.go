package oci_test

import (
	"archive/tar"
	"slices"
	"strings"
	"testing"

	it "reprise/internal/imagetest"
	"reprise/manifests"
)

// netRaw is cap_net_raw=ep, as on ping.
const netRaw = "\x01\x00\x00\x02\x00\x20\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// awkward has every feature of a layer, spread over several owners.
func awkward() []it.Layer {
	long := strings.Repeat("n", 255)
	return []it.Layer{it.Tar(
		it.Dir(".").WithMode(0o751).WithTime(1_500_000_000, 1),
		it.Dir("usr"), it.Dir("usr/bin"), it.Dir("usr/lib"), it.Symlink("bin", "usr/bin"), it.Symlink("lib", "/usr/lib"),
		it.File("usr/bin/su", "su").WithMode(0o4755),
		it.File("usr/bin/wall", "wall").WithMode(0o2755).WithOwner(0, 5),
		it.File("usr/bin/ping", "ping").WithMode(0o755).WithXattr("security.capability", netRaw),
		it.File("usr/bin/perl", "perl").WithMode(0o755), it.HardLink("usr/bin/perl5", "usr/bin/perl"),
		it.Dir("var"), it.Dir("var/lib"), it.Dir("var/lib/dpkg"), it.Dir("var/lib/dpkg/info"),
		it.File("var/lib/dpkg/status", "Package: perl\nVersion: 1:5.36~1\n\nPackage: login\nVersion: 4\n"),
		it.File("var/lib/dpkg/info/perl.list", "/.\n/usr\n/usr/bin\n/usr/bin/perl\n"),
		it.File("var/lib/dpkg/info/login.list", "/.\n/bin\n/bin/su\n/bin/perl5\n"),
		it.Dir("tmp").WithMode(0o1777), it.Dir("dev"),
		it.Device(tar.TypeChar, "dev/null", 1, 3), it.Device(tar.TypeBlock, "dev/wide", 259, 70000),
		it.Node(tar.TypeFifo, "dev/fifo", 0o620),
		it.Dir("gone"), it.Dir("gone/deep"), it.File("gone/deep/file", "gone"),
		it.Dir("opaque"), it.File("opaque/old", "old"), it.Dir("opaque/sub"), it.File("opaque/sub/old", "old"),
		it.Dir("swap"), it.File("swap/file", "file"), it.Dir("swap/dir"), it.File("swap/dir/x", "x"), it.Symlink("swap/link", "../usr"),
		it.Dir("links"), it.File("links/replaced", "first"), it.HardLink("links/keeps-first", "links/replaced"),
		it.File("links/removed", "removed"), it.HardLink("links/survivor", "links/removed"), it.File("links/lower", "lower"),
		it.Dir("attrs").WithXattr("user.dropped", "1"),
	), it.Tar(
		it.Whiteout("gone"), it.Whiteout("never-there"),
		it.Dir("opaque").WithMode(0o750), it.File("opaque/before", "kept"), it.Dir("opaque/sub"), it.Opaque("opaque"), it.File("opaque/after", "kept"),
		it.Dir("swap/file"), it.File("swap/dir", "now a file"), it.Dir("swap/link"),
		it.File("links/replaced", "second"), it.Whiteout("links/removed"), it.HardLink("links/upper", "links/lower"),
		it.HardLink("links/null", "dev/null"), it.HardLink("links/symlink", "bin"), it.HardLink("links/through", "bin/su"),
		it.File("bin/through-relative", "r"), it.File("lib/through-absolute", "a"),
		it.Dir("attrs").WithXattr("user.folder", "2"),
		it.File("attrs/file", "x").WithXattr("user.binary", "\x00\xff\n=").WithXattr("user.caf\xe9", "3"),
		it.File("implied/twice/file", "x"),
	), it.Tar(
		it.Dir("testbed").WithOwner(197609, 197121).WithMode(0o2775),
		it.File("testbed/foreign", "x").WithOwner(197609, 197121).WithMode(0o664),
		it.File("testbed/wide-owner", "x").WithOwner(2_100_000_000, 3_000_000),
		it.Symlink("testbed/owned-link", "caf\xe9").WithOwner(7, 8).WithTime(1_234_567_890, 5),
		it.File("testbed/caf\xe9", "latin-1"), it.File("testbed/caf%E9", "percent"), it.File("testbed/café", "utf-8"),
		it.File("testbed/new\nline", ""), it.File("testbed/..data", ""), it.File("testbed/"+long, "long"),
		it.File("testbed/a-b", ""), it.Dir("testbed/a"), it.File("testbed/a/b", ""), it.Dir("testbed/empty"),
		it.File("testbed/fraction", "x").WithTime(1_700_000_000, 123_456_789),
		it.File("testbed/epoch", "x").WithTime(0, 0), it.File("testbed/before", "x").WithTime(-86400, 250),
		it.File("testbed/large", strings.Repeat("0123456789abcdef", 100_000)),
		it.Dir("testbed/read-only").WithMode(0o555), it.File("testbed/read-only/file", "x").WithMode(0o400),
		it.File("/testbed/absolute", "x"), it.File("./testbed//dotted", "x"),
		it.File("testbed/twice", "1"), it.File("testbed/twice", "2"),
	)}
}

func TestExportUnpacksLikeTheOriginal(t *testing.T) {
	t.Parallel()
	layers := awkward()
	reference := it.NewLayout(t).Add("x", layers[0].Gzip(), layers[1], layers[2].Gzip())
	original, err := umoci(t, reference)
	if err != nil {
		t.Fatal(err)
	}
	wantUnpacksTo(t, original, capture(t, newStore(t), reference).export(t, t.TempDir(), "x"))
}

func TestLayersApply(t *testing.T) {
	t.Parallel()
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", awkward()...))
	for path, want := range map[string]string{
		"gone/deep/file": "no file", "opaque/old": "no file", "opaque/sub/old": "no file", "opaque/before": "kept", "opaque/after": "kept",
		"links/replaced": "second", "links/keeps-first": "first", "links/removed": "no file", "links/survivor": "removed",
		"usr/bin/through-relative": "r", "usr/lib/through-absolute": "a", "swap/dir": "now a file", "swap/link/bin/su": "no file",
		"testbed/caf\xe9": "latin-1", "testbed/caf%E9": "percent", "testbed/absolute": "x", "testbed/twice": "2",
	} {
		if got := c.content(path); got != want {
			t.Errorf("%q holds %q, want %q", path, got, want)
		}
	}
	if c.root.Stat("links/upper").Inode != c.root.Stat("links/lower").Inode {
		t.Error("a hard link to a lower layer is another file")
	}
	if e := c.root.Stat("dev/wide").Inode; e.Type != manifests.BlockDevice || e.Major != 259 || e.Minor != 70000 {
		t.Errorf("the device is %+v", e)
	}
	if e := c.root.Stat("testbed").Inode; e.UID != 197609 || e.GID != 197121 || e.Mode != 0o2775 {
		t.Errorf("the checkout is %+v", e)
	}
}

func TestCompressionChangesNothing(t *testing.T) {
	t.Parallel()
	l, layers := it.NewLayout(t), awkward()
	c := capture(t, newStore(t), l.Add("plain", layers...))
	skippable := layers[2].Zstd()
	skippable.Blob = append([]byte("\x50\x2a\x4d\x18\x02\x00\x00\x00hi"), skippable.Blob...)
	other := c.wantSame(t, l.Add("mixed", layers[0].Zstd(), layers[1].Gzip(), skippable))
	if !slices.Equal(c.Layers, other.Layers) || c.Root.Path != other.Root.Path {
		t.Errorf("a second store has layers %v and root %s, want %v and %s", other.Layers, other.Root.Path, c.Layers, c.Root.Path)
	}
}

func TestCapturingAnExportChangesNothing(t *testing.T) {
	t.Parallel()
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", awkward()...))
	if again := c.wantSame(t, c.export(t, t.TempDir(), "x")); !slices.Equal(c.Layers, again.Layers) {
		t.Errorf("got layers %v, want %v", again.Layers, c.Layers)
	}
}

// A store records diff ids, and an export is refused unless it can repeat them.
// So neither a change here nor a new archive/tar may move them unnoticed.
func TestDiffIDsArePinned(t *testing.T) {
	t.Parallel()
	c := capture(t, newStore(t), it.NewLayout(t).Add("x", awkward()...))
	var all []byte
	for _, id := range c.Layers {
		all = append(all, id.Bytes()...)
	}
	const want = "sha256:ebaed162632903c32401dc93546bb0a8af07927f65a598266900a9764d033ff6"
	if got := manifests.Sum(all).String(); got != want {
		t.Errorf("the diff ids hash to %s, want %s\n%v", got, want, c.Layers)
	}
}
