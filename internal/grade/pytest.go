package grade

import (
	"strings"

	"reprise/manifests"
)

var statusWords = []manifests.TestStatus{manifests.Passed, manifests.Failed, manifests.Skipped, manifests.Errored, manifests.XFail}

// hasStatus applies strings.HasPrefix or strings.HasSuffix to every status.
func hasStatus(line string, has func(s, affix string) bool) bool {
	for _, word := range statusWords {
		if has(line, string(word)) {
			return true
		}
	}
	return false
}

// parsePytest reads the "STATUS id" lines of pytest -rA. An id ends at white space.
func parsePytest(log string, found *results) error {
	for line := range strings.SplitSeq(log, "\n") {
		if id, status := summaryLine(line); id != "" {
			found.set(id, status)
		}
	}
	return nil
}

// parsePytestOptions is parsePytest for ids whose parameter may be an absolute path.
func parsePytestOptions(log string, found *results) error {
	for line := range strings.SplitSeq(log, "\n") {
		if id, status := summaryLine(line); id != "" {
			found.set(shortenParameter(id), status)
		}
	}
	return nil
}

// parseMatplotlib is parsePytest with two mouse buttons named by number.
func parseMatplotlib(log string, found *results) error {
	log = strings.ReplaceAll(log, "MouseButton.LEFT", "1")
	return parsePytest(strings.ReplaceAll(log, "MouseButton.RIGHT", "3"), found)
}

// summaryLine returns the result on a line of pytest's summary, or an empty id.
// The status is the whole first word, which need only start like one.
func summaryLine(line string) (id string, status manifests.TestStatus) {
	if !hasStatus(line, strings.HasPrefix) {
		return "", ""
	}
	if strings.HasPrefix(line, string(manifests.Failed)) {
		line = strings.ReplaceAll(line, " - ", " ")
	}
	word, id := twoWords(line)
	if isSkipCount(word, id) {
		return "", ""
	}
	return id, manifests.TestStatus(word)
}

// isSkipCount recognises the start of "SKIPPED [3] file:line: reason", which names no test.
func isSkipCount(first, second string) bool {
	if first != string(manifests.Skipped) || !strings.HasPrefix(second, "[") {
		return false
	}
	digits, rest := cutDigits(second[1:])
	return digits != "" && rest == "]"
}

// shortenParameter drops what follows the last bracket of id, and the folders
// of a parameter that is an absolute path.
func shortenParameter(id string) string {
	open, end := strings.IndexByte(id, '['), strings.LastIndexByte(id, ']')
	if open < 0 || end < open {
		return id
	}
	p := id[open+1 : end]
	if strings.HasPrefix(p, "/") && !strings.HasPrefix(p, "//") && !strings.Contains(p, "*") {
		return id[:open+1] + p[strings.LastIndexByte(p, '/'):] + "]"
	}
	return id[:end+1]
}

// parsePytestV2 reads "STATUS id" and "id STATUS", in colour or not. An id may have spaces.
func parsePytestV2(log string, found *results) error {
	for line := range strings.SplitSeq(log, "\n") {
		line = dropColour(line)
		switch {
		case hasStatus(line, strings.HasPrefix):
			if strings.HasPrefix(line, string(manifests.Failed)) {
				line = before(line, " - ")
			}
			word, rest := cutWord(line)
			if second, _ := cutWord(rest); second != "" && !isSkipCount(word, second) {
				found.set(squeeze(rest), manifests.TestStatus(word))
			}
		case hasStatus(line, strings.HasSuffix):
			line = squeeze(line)
			if i := strings.LastIndexByte(line, ' '); i >= 0 {
				found.set(line[:i], manifests.TestStatus(line[i+1:]))
			}
		}
	}
	return nil
}

// dropColour removes each "[31m", with or without an escape before it, and the
// control characters other than NUL. Of a code such as "[1;31m", the text stays.
func dropColour(line string) string {
	var b strings.Builder
	kept := 0 // line[kept:i] is yet to be copied
	for i := 0; i < len(line); {
		drop := 0
		if c := line[i]; 0 < c && c < ' ' {
			drop = 1
		} else if c == '[' {
			if digits, rest := cutDigits(line[i+1:]); digits != "" && strings.HasPrefix(rest, "m") {
				drop = len("[m") + len(digits)
			}
		}
		if drop == 0 {
			i++
			continue
		}
		b.WriteString(line[kept:i])
		i += drop
		kept = i
	}
	if b.Len() == 0 {
		return line[kept:]
	}
	b.WriteString(line[kept:])
	return b.String()
}

// parseSeaborn reads passes from pytest's summary or its verbose lines, and
// failures from the summary. It knows no other status.
func parseSeaborn(log string, found *results) error {
	for line := range strings.SplitSeq(log, "\n") {
		first, second := twoWords(line)
		switch {
		case second == "":
		case strings.HasPrefix(line, "FAILED"):
			found.set(second, manifests.Failed)
		case strings.Contains(line, " PASSED "):
			if second == "PASSED" {
				found.set(first, manifests.Passed)
			}
		case strings.HasPrefix(line, "PASSED"):
			found.set(second, manifests.Passed)
		}
	}
	return nil
}
