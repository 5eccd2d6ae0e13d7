package published

import (
	"errors"
	"fmt"
	"slices"

	"reprise/internal/grade"
	"reprise/manifests"
)

// claim is a published verdict.
type claim struct {
	outcome manifests.Outcome
	detail  string
	// applied means that the patch is known to have applied, and failed that the harness gave up.
	applied, failed bool
	// lists are nil unless the claim names the tests.
	lists *testLists
}

func (c *claim) resolved() bool { return c.outcome == manifests.Resolved }

// testLists is the tests_status of a report.
type testLists struct {
	FailToPass grade.Split `json:"FAIL_TO_PASS"`
	PassToPass grade.Split `json:"PASS_TO_PASS"`
}

func (l *testLists) failures() []string {
	return slices.Concat(l.FailToPass.Failure, l.PassToPass.Failure)
}

// statuses are as fine as a report allows: it says only success or failure.
func (l *testLists) statuses() map[string]manifests.TestStatus {
	statuses := map[string]manifests.TestStatus{}
	for _, id := range slices.Concat(l.FailToPass.Success, l.PassToPass.Success) {
		statuses[id] = manifests.Passed
	}
	for _, id := range l.failures() {
		statuses[id] = manifests.Failed
	}
	return statuses
}

// readReport returns what a report.json says of its instance.
func (f *folder) readReport(name, id string) (*claim, error) {
	o, err := f.readObject(name)
	if err != nil {
		return nil, err
	}
	if !o.isA(id, '{') {
		return nil, fmt.Errorf("%s is not the official harness's report: that has the folder's name, %q, as its key, and this has %s", f.show(name), id, o.keys())
	}
	c, err := reportEntry(o, id)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.show(name), err)
	}
	return c, nil
}

func reportEntry(report object, id string) (*claim, error) {
	var (
		entry    object
		resolved *bool
		noPatch  bool
		c        claim
	)
	if err := report.get(id, &entry, "an object"); err != nil {
		return nil, err
	}
	err := errors.Join(
		entry.get("resolved", &resolved, "true or false"),
		entry.get("patch_is_None", &noPatch, "true or false"),
		entry.get("tests_status", &c.lists, "success and failure lists"))
	if c.lists != nil && len(c.lists.statuses()) == 0 {
		c.lists = nil
	}
	switch c.applied = !noPatch; {
	case err != nil:
		return nil, err
	case resolved == nil:
		return nil, fmt.Errorf(`the entry for %.200q has no "resolved"; its keys are %s`, id, entry.keys())
	case *resolved:
		c.outcome = manifests.Resolved
	case noPatch:
		c.outcome = manifests.EmptyPatch
	case c.lists == nil:
		c.outcome, c.applied, c.detail = manifests.Unresolved, false, "the report has no test results"
	case len(c.lists.FailToPass.Failure) == 0 && len(c.lists.PassToPass.Failure) > 0:
		c.outcome = manifests.Regressed
	default:
		c.outcome = manifests.Unresolved
	}
	return &c, nil
}
