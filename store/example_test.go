package store_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"reprise/manifests"
	"reprise/store"
)

func Example() {
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s, err := store.Open(context.Background(), dir)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = s.Close() }()

	claim, err := s.Claim("lite")
	if err != nil {
		log.Fatal(err)
	}
	defer claim.Release()
	if err := claim.Publish(&manifests.Suite{Source: manifests.Source{Name: "lite.parquet"}}); err != nil {
		log.Fatal(err)
	}

	entry, err := s.Lookup("lite")
	if err != nil {
		log.Fatal(err)
	}
	var suite manifests.Suite
	if err := s.Load(entry.Manifest, &suite); err != nil {
		log.Fatal(err)
	}
	fmt.Println(entry.Kind, suite.Source.Name)
	// Output: reprise.suite lite.parquet
}
