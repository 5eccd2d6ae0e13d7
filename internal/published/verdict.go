package published

import (
	"fmt"

	"reprise/manifests"
)

// verdict returns what the source claims of an instance, or nil if it claims nothing.
// evaluated says whether the run shows any sign of tests having been run.
func (e *evidence) verdict(evaluated bool) *claim {
	c, ended := e.report, ending(e.harnessLog, e.log)
	if c == nil {
		c = e.summary
	}
	switch {
	case c != nil && (c.resolved() || c.lists != nil || c.outcome == manifests.EmptyPatch):
	case ended != nil:
		c = ended
	case e.patch != nil && len(e.patch) == 0 && e.log == nil:
		c = &claim{outcome: manifests.EmptyPatch}
	case e.hasFolder && e.log == nil && (c == nil && evaluated || c != nil && c.failed):
		// The harness counts such a folder as an error. Most often, the patch did not apply.
		c = &claim{outcome: manifests.NotRun, failed: true, detail: "the harness left no test log or report, and nothing says why"}
	}
	if c != nil {
		e.findConflicts(c, ended)
	}
	return c
}

func (e *evidence) findConflicts(c, ended *claim) {
	conflict := func(format string, args ...any) { e.conflicts = append(e.conflicts, fmt.Sprintf(format, args...)) }
	if e.summary != nil && e.summary.resolved() != c.resolved() {
		conflict("the summary has it as %s", e.summary.outcome)
	}
	if c.resolved() && ended != nil {
		conflict("the harness's logs end in %s", ended.outcome)
	}
	if c.resolved() && c.lists != nil && len(c.lists.failures()) > 0 {
		conflict("the report lists %.200q as a failure", c.lists.failures()[0])
	}
}
