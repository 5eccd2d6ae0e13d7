package main

import (
	"testing"

	"reprise/internal/suitetest"
	"reprise/verify"
)

func TestRunTwice(t *testing.T) {
	dir := suitetest.Example(t)
	if match, err := runTwice(t.Context(), dir+"/suite.yaml", dir+"/store"); err != nil || match != verify.Identical {
		t.Errorf("got %q, %v", match, err)
	}
}
