package nix_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s, err := store.Open(ctx, filepath.Join(dir, "store"))
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	object, err := s.Put([]byte("pass\n"))
	if err != nil {
		log.Fatal(err)
	}
	env, err := nix.AddEnvironment(ctx, s, manifests.Config{Architecture: "amd64"}, []nix.Share{{
		Owner:   manifests.Owner{Kind: manifests.Pip, Name: "six", Version: "1.16.0"},
		Entries: []manifests.Entry{{Path: "six.py", Type: manifests.File, Mode: 0o644, Object: object, Size: 5}},
	}})
	if err != nil {
		log.Fatal(err)
	}
	if err := nix.ExportCache(ctx, s, filepath.Join(dir, "cache"), nix.Closure(env)); err != nil {
		log.Fatal(err)
	}
	fmt.Println(env.Parts[0].StorePath.Path)
	// Output: /nix/store/z20h7di3a722gs7k8fwyij2cyrvxbcr7-six-1.16.0
}
