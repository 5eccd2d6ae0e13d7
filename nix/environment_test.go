package nix_test

import (
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

func TestAnEnvironmentComesBackWhole(t *testing.T) {
	f := newFixture(t)
	shares := f.shares()
	d, err := f.store.Save(f.add(shares))
	must(t, err)
	var env manifests.Environment
	must(t, f.store.Load(d, &env))
	if tree, err := nix.Tree(f.store, &env); err != nil || !reflect.DeepEqual(tree, flat(shares)) {
		t.Errorf("got %+v, %v", tree, err)
	}
	back, err := nix.Shares(f.store, &env)
	must(t, err)
	for i, sh := range shares {
		if sh.Entries = append([]manifests.Entry{}, sh.Entries...); !reflect.DeepEqual(back[i], sh) {
			t.Errorf("got %+v, want %+v", back[i], sh)
		}
	}
	if again, err := f.store.Save(f.add(shares)); again != d || err != nil {
		t.Errorf("the second time gave %s, %v", again, err)
	}
}

func TestStorePathsAreStable(t *testing.T) {
	f := newFixture(t)
	env := f.add(f.shares())
	if want := "/nix/store/ip8n97mhh8pxpf6570z64asy7g7508jk-environment"; env.Root.Path != want {
		t.Errorf("got %s, want %s", env.Root.Path, want)
	}
	for i, want := range []string{
		"sudo-1_1.9_rc1+b2", "six-1_2.0+local", "six-1_2.0+local-pyc", "checkout-testbed", "rest", "rest-dev",
		"scope_-1.drv_", strings.Repeat("x", 206) + ".drv_", "_",
	} {
		if got := env.Parts[i].StorePath.Path[len("/nix/store/")+33:]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAPackageHasOnePathHoweverItWasInstalled(t *testing.T) {
	f, g := newFixture(t), newFixture(t)
	a, shares := f.add(f.shares()), g.shares()
	e := &shares[1].Entries[0]
	e.Mtime, e.UID, e.Mode, e.Xattrs = 1, 7, 0o600, []manifests.Xattr{{Name: "user.a"}}
	b := g.add(shares)
	if !reflect.DeepEqual(a.Parts[1].StorePath, b.Parts[1].StorePath) || a.Digest == b.Digest || a.Root.Path == b.Root.Path {
		t.Errorf("got %+v and %+v", a.Parts[1], b.Parts[1])
	}
	e.Mode = 0o700
	if c := g.add(shares); c.Parts[1].StorePath.Path == a.Parts[1].StorePath.Path {
		t.Error("the executable bit is not in the store path")
	}
}

func TestTheSplitDoesNotEnterTheDigest(t *testing.T) {
	f := newFixture(t)
	shares := f.shares()
	if a, b := f.add(shares), f.add([]nix.Share{share(manifests.Rest, "/", "", flat(shares)...)}); a.Digest != b.Digest {
		t.Errorf("got %s and %s", a.Digest, b.Digest)
	}
}

func TestTreeRefusesPartsThatMakeUpAnotherEnvironment(t *testing.T) {
	f := newFixture(t)
	shares := f.shares()
	shares[1].Entries[0] = f.file("usr/six.py", "other", 0o644)
	other := f.add(shares)
	for _, change := range []func(*manifests.Environment){
		func(env *manifests.Environment) { env.Parts[1] = other.Parts[1] },
		func(env *manifests.Environment) { env.Parts = env.Parts[1:] },
		func(env *manifests.Environment) { env.Config.Repository = "/usr" },
	} {
		env := f.add(f.shares())
		change(env)
		_, err := nix.Tree(f.store, env)
		wantError(t, err, "make up another one")
	}
	other.Parts[1].StorePath = other.Parts[0].StorePath
	_, err := nix.Tree(f.store, other)
	wantError(t, err, `lacks the file "usr/six.py"`)
}

func TestTreesThatNoFileSystemHoldsAreRefused(t *testing.T) {
	f := newFixture(t)
	a, b := f.file("a", "", 0o644), f.file("b", "", 0o644)
	for _, entries := range [][]manifests.Entry{{b, a}, {a, a}, {a, dir("a/b")}, {dir("x/y")}, {dir("../x")}, {dir("/x")}} {
		if _, err := nix.AddEnvironment(t.Context(), f.store, config, []nix.Share{{Entries: entries}}); err == nil {
			t.Errorf("%+v was accepted", entries)
		}
	}
	_, err := nix.AddFiles(t.Context(), f.store, "files", map[string][]byte{"a": nil, "a/b": nil})
	wantError(t, err, `"a" is repeated`)
	_, err = nix.AddFiles(t.Context(), f.store, "files", map[string][]byte{"../a": nil})
	wantError(t, err, "no file can have")
}

func TestAMissingFileIsNamed(t *testing.T) {
	f := newFixture(t)
	shares := f.shares()
	must(t, os.Remove(f.store.ObjectsDir()+store.ObjectPath(shares[1].Entries[0].Object)))
	_, err := nix.AddEnvironment(t.Context(), f.store, config, shares)
	if _, ok := errors.AsType[*store.DamageError](err); !ok {
		t.Errorf("got %v", err)
	}
	wantError(t, err, "usr/six.py")
}

func TestAddEnvironmentStopsWhenCancelled(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := nix.AddEnvironment(ctx, f.store, config, f.shares()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestGCKeepsAllThatANamedEnvironmentNeeds(t *testing.T) {
	f := newFixture(t)
	env := f.add(f.shares())
	d, err := f.store.Save(env)
	must(t, err)
	claim, err := f.store.Claim("suite")
	must(t, err)
	must(t, claim.Publish(&manifests.Suite{Instances: []manifests.Instance{{ID: "a", Environment: d}}}))
	claim.Release()
	if c, err := f.store.GC(t.Context()); c.Objects != 0 || err != nil {
		t.Errorf("got %+v, %v", c, err)
	}
	if closure := nix.Closure(env); !slices.Equal(closure[len(closure)-1].References, env.Root.References) {
		t.Error("the root is not last")
	}
}
