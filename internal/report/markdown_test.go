package report

import (
	"bytes"
	"html"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	renderer "github.com/yuin/goldmark/renderer/html"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/verify"
)

// rendered is the HTML of GitHub Flavored Markdown, with any raw HTML let through.
func rendered(t *testing.T, markdown []byte) string {
	var out bytes.Buffer
	suitetest.Must(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(renderer.WithUnsafe())).Convert(markdown, &out))
	return out.String()
}

func suitesOf(r *Runs) *Suites {
	s := &Suites{Report: &verify.SuiteReport{Match: verify.Different, Drift: r.Report.Drift}, NameA: r.Report.A.Name, NameB: r.Report.B.Name, Only: r.Only}
	for _, f := range r.Report.Instances {
		s.Report.Instances = append(s.Report.Instances, verify.SuiteFinding{
			InstanceID: f.InstanceID, Change: verify.Changed, Inputs: f.Inputs, StatusA: manifests.Valid, StatusB: manifests.GoldFails,
		})
	}
	return s
}

func TestMarkdown(t *testing.T) {
	w := mixed(t)
	text := string(w.compare().Markdown())
	if !strings.HasPrefix(text, "### The score fell from 6 to 3 of 10\n") || strings.Contains(text, "Narrowed") {
		t.Errorf("got:\n%s", text)
	}
	contains(t, text, "cause of 2 of 4 lost verdicts. 1 instance could not be compared.", "| Patches | 0 | 1 gained, 1 lost |", "exact McNemar",
		"- **1 lost**: `environment: werkzeug 2.3.7 -> 3.1.3 (pip)` (proven), in `drifted`", "`stirred`: **same**, `unresolved` → `regressed`",
		"Settle it: `reprise verify january june --explain -i unclear`", "environment: `click 8.1.3 -> 8.1.8 (pip)`, in 2 instances")
	contains(t, string(w.compare("steady", "steady").Markdown()), "### Both runs resolve the same 1 of 1\n\n> Narrowed to 1 instance: `steady`.")
	contains(t, string(w.compare("drifted").Markdown()), "Nothing points to a changed patch")
	contains(t, string(w.compare("skipped").Markdown()), "### Neither run has a result")
	contains(t, string(suitesOf(w.compare("drifted")).Markdown()), "Narrowed", "`drifted`: `valid` → `gold_fails`", "`drifted`: changed `environment`", "werkzeug")
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	r := poisoned(t)
	for _, markdown := range [][]byte{r.Markdown(), suitesOf(r).Markdown()} {
		page := rendered(t, markdown)
		contains(t, html.UnescapeString(page), hostileTail+`\xff\n\n# pwned`, "` `` | \\| @pwned #1")
		outside := regexp.MustCompile(`<code>[^<]*</code>`).ReplaceAllString(page, "")
		if found := regexp.MustCompile("pwned|smile|[@#`|]|<a|<pre|<!--").FindString(outside); found != "" || !utf8.Valid(markdown) {
			t.Errorf("%q is outside the code spans:\n%s", found, outside)
		}
	}
}

func FuzzSpan(f *testing.F) {
	for _, text := range []string{hostile, "`", "``a`", " a ", "a ", "\\", "a\n\nb", "\t`", " `"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if text = visible(text); strings.TrimSpace(text) == "" {
			return
		}
		if got := html.UnescapeString(rendered(t, []byte("x "+span(text)))); got != "<p>x <code>"+text+"</code></p>\n" {
			t.Errorf("%q became %q", text, got)
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	r := large(t, 1)
	contains(t, string(r.Markdown()), "Instances that differ (2,294)", "and 2,269 more, left out here")
	// A run of backticks is the text that grows most.
	for _, size := range []int{20, 100, 5000} {
		text := strings.Repeat("`", size)
		r.Only, r.Report.Drift = nil, nil
		r.Report.A, r.Report.B = verify.Side{Name: text, NoDigest: text}, verify.Side{Name: text, NoDigest: text}
		for i := range r.Report.Instances {
			f, d := &r.Report.Instances[i], verify.Difference{Input: manifests.InputTests, Name: number(i) + text}
			f.InstanceID, f.Evidence, f.Command, f.Culprits = d.Name, text, text, []verify.Difference{d}
			if i%2 == 0 {
				f.Change = verify.Same
			}
			r.Only, r.Report.Drift = append(r.Only, text+d.Name), append(r.Report.Drift, verify.Drift{Difference: d, Instances: []string{text}})
		}
		for _, markdown := range [][]byte{r.Markdown(), suitesOf(r).Markdown()} {
			if len(markdown) > 65536 || bytes.Count(markdown, []byte("left out here")) < 3 {
				t.Errorf("with names of %d bytes, got %d bytes:\n%.2000s", size, len(markdown), markdown)
			}
		}
	}
}
