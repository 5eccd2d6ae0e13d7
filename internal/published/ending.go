package published

import (
	"bytes"
	"fmt"
	"regexp"

	"reprise/manifests"
)

// entry starts a record of run_instance.log. The patch is quoted in that file, but
// each line of a diff has a prefix, so it cannot pose as one.
const entry = `(?m)^\d{4}-\d\d-\d\d [\d:,]+ - [A-Z]+ - `

var (
	timedOut    = regexp.MustCompile(`\nTimeout error: (\d+) seconds exceeded\.\s*$`)
	gaveUp      = regexp.MustCompile(`(?m)^[\w.]*EvaluationError: .*Test timed out after (\d+) seconds`)
	applyFailed = regexp.MustCompile(entry + `>>>>> Patch Apply Failed:?\s*(.*)`)
	crashed     = regexp.MustCompile(entry + `Error in evaluating model for \S+ (.*)|^[\w.]*BuildImageError: (.*)`)
	patchCopied = regexp.MustCompile(entry + `Intermediate patch for `)
	applied     = regexp.MustCompile(entry + `>>>>> Applied Patch`)
	engineError = regexp.MustCompile(`(?m)^(?:docker\.errors|requests\.exceptions)\.\w+: `)
)

// ending returns how the harness gave up on an instance, or nil if its logs do not say that it did.
func ending(harnessLog, testLog []byte) *claim {
	harnessLog = text(harnessLog)
	// The test log may be left from an earlier try, so the harness's own comes first.
	if m := applyFailed.FindSubmatch(harnessLog); m != nil {
		return &claim{outcome: manifests.ApplyFailed, detail: quote(m[1])}
	}
	if m := crashed.FindSubmatch(harnessLog); m != nil {
		c := &claim{outcome: manifests.InfraError, detail: "the harness stopped with an error: " + quote(m[1]) + quote(m[2])}
		if applied.Match(harnessLog) || patchCopied.Match(harnessLog) && !engineError.Match(harnessLog) { // the patch may have caused it
			c.outcome, c.failed = manifests.Unresolved, true
		}
		return c
	}
	m := gaveUp.FindSubmatch(harnessLog)
	if m == nil {
		const tail = 100
		m = timedOut.FindSubmatch(testLog[max(0, len(testLog)-tail):])
	}
	if m != nil {
		return &claim{outcome: manifests.Timeout, applied: true, detail: fmt.Sprintf("the tests took more than %.20s seconds", m[1])}
	}
	return nil
}

func quote(line []byte) string { return fmt.Sprintf("%.300s", bytes.TrimSpace(line)) }
