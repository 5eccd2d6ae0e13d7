package report

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/verify"
)

// readJUnit gives the counts, and then each case with the element that it holds.
func readJUnit(t *testing.T, r *Runs) (summary, text string) {
	data, err := r.JUnit()
	suitetest.Must(t, err)
	var file junitFile
	suitetest.Must(t, xml.Unmarshal(data, &file))
	s := file.Suite
	summary = fmt.Sprintf("%d tests, %d failures, %d errors, %d skipped:", s.Tests, s.Failures, s.Errors, s.Skipped)
	for _, c := range s.Cases {
		summary += " " + c.Name
		for element, why := range map[string]*junitReason{"failure": c.Failure, "error": c.Error, "skipped": c.Skipped} {
			if why != nil {
				summary += "=" + element
			}
		}
	}
	return summary, string(data)
}

func TestJUnitFollowsTheExitStatus(t *testing.T) {
	w := mixed(t)
	r := w.compare()
	r.Report.Instances[4].Flags = []string{verify.NotReplayed}
	got, text := readJUnit(t, r)
	if want := "10 tests, 2 failures, 1 errors, 4 skipped: broken=failure drifted=skipped dropped=skipped fixed=skipped flaky=error " +
		"slow=skipped steady stirred unclear=failure skipped"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	contains(t, text, `<skipped message="lost (resolved -&gt; unresolved): environment: werkzeug 2.3.7 -&gt; 3.1.3 (pip) (proven)">`)

	got, text = readJUnit(t, w.compare("skipped"))
	contains(t, got, "1 skipped: skipped=skipped")
	contains(t, text, `name="reprise verify (narrowed)"`, `<property name="narrowed_to" value="skipped">`)
}

func TestJUnitKeepsTextAsText(t *testing.T) {
	got, text := readJUnit(t, poisoned(t))
	contains(t, got, "1 failures", "</script></style>", hostileTail+`\xff`)
	if strings.ContainsAny(text, "\x1b\x00\u202e\ufffd") || strings.Contains(text, "<img") {
		t.Errorf("got:\n%s", text)
	}
}
