// Command library shows the Go API. It captures a dataset or suite file, runs the
// gold patches twice, and says whether the two runs match.
//
//	go run ./examples/library SOURCE STORE
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"reprise/capture"
	"reprise/manifests"
	"reprise/replay"
	"reprise/store"
	"reprise/verify"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: library SOURCE STORE")
	}
	match, err := runTwice(context.Background(), os.Args[1], os.Args[2])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(match)
}

func runTwice(ctx context.Context, source, dir string) (_ verify.Match, err error) {
	s, err := store.Open(ctx, dir)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, s.Close()) }()

	if _, err := capture.Suite(ctx, s, source, capture.Options{Name: "suite"}); err != nil {
		return "", err
	}
	suite, err := s.Lookup("suite")
	if err != nil {
		return "", err
	}
	plan, err := replay.Plan(s, suite.Manifest, replay.Gold(), replay.Choices{})
	if err != nil {
		return "", err
	}
	var runs [2]*manifests.Run
	for i, name := range []string{"first", "second"} {
		if runs[i], err = replay.Execute(ctx, s, plan, replay.Options{Name: name}); err != nil {
			return "", err
		}
	}
	report, err := verify.Compare(verify.Record{Store: s, Run: runs[0]}, verify.Record{Store: s, Run: runs[1]})
	if err != nil {
		return "", err
	}
	return report.Match, nil
}
