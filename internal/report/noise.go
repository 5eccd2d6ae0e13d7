package report

import (
	"bytes"
	"regexp"

	"reprise/internal/grade"
)

// noise is something that differs between two logs of the same tests.
type noise struct {
	// hint is in every match. It starts with a literal, so it is cheap to look for.
	hint, pattern *regexp.Regexp
	with          []byte
}

func newNoise(hint, pattern, with string) noise {
	return noise{regexp.MustCompile(hint), regexp.MustCompile(pattern), []byte(with)}
}

// noises are narrow on purpose: a number that a test printed may be the whole story.
var noises = []noise{
	newNoise(`\x1b\[`, `\x1b\[[0-9;]*[mK]`, ""),
	// Eight digits or sixteen are more often a value than a 64-bit process's address.
	newNoise(`0x`, `\b0x[0-9a-f]{9,12}\b`, "<address>"),
	newNoise(` at 0x`, ` at 0x[0-9a-fA-F]+\b`, " at <address>"),
	newNoise(` id='`, ` id='\d{9,}'`, " id='<address>'"), // unittest.mock
	newNoise(`tmp`, `(/tmp/(?:[\w.-]*/)*?[\w.-]*?tmp)(?:\.\w{10}|\w{8})\b`, "$1<random>"),
	newNoise(`\.whl`, `(/tmp/tmp)\w{8}([\w.-]+\.whl)`, "$1<random>$2"),
	newNoise(`/pip-`, `(/pip-(?:[a-z]+-)+)\w{8}\b`, "$1<random>"),
	newNoise(`/\.tmp-`, `(/\.tmp-)\w{8}\b`, "$1<random>"),
	newNoise(`Created wheel for `, ` size=\d+ sha256=[0-9a-f]{64}`, " size=<n> sha256=<digest>"), // a wheel holds its files' times
	newNoise(`/pytest-of-`, `(/pytest-of-[\w.-]+/pytest-)\d+`, "$1<n>"),
	newNoise(`-4[0-9a-f]{3}-`, `\b[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}\b`, "<uuid>"),
	newNoise(`:\d\d:\d\d`, `\b(?:\d{4}-\d\d-\d\d[T ]|\d\d/[A-Z][a-z]{2}/\d{4}[: ]|[A-Z][a-z]{2}, \d\d [A-Z][a-z]{2} \d{4} |[A-Z][a-z]{2} [A-Z][a-z]{2} [ \d]?\d )`+
		`\d\d:\d\d:\d\d(?:[.,]\d+)?`, "<time>"),
	newNoise(`pid`, `\b(p?pid[ =:]+)\d+`, "$1<pid>"),
	newNoise(`PID`, `\b(P?PID[ =:]+)\d+`, "$1<pid>"),
	newNoise(`localhost:`, `\b(localhost:)[3-6]\d{4}\b`, "$1<port>"),
	newNoise(`127\.0\.0\.1:`, `\b(127\.0\.0\.1:)[3-6]\d{4}\b`, "$1<port>"),
}

// summaryLine is what grade.Mask leaves of a runner's last line, which would read as if it were broken.
var summaryLine = regexp.MustCompile(`^ *(.*) in (?:s| seconds)? *$`)

// logMask returns a function that takes the noise out of a line. It is for display,
// and may change freely: only grade.Mask feeds a digest.
func logMask(parser string) func([]byte) []byte {
	return func(line []byte) []byte {
		raw := bytes.TrimRight(line, "\r")
		line = grade.Mask(parser, raw)
		timed := len(line) < len(raw)
		for _, n := range noises {
			if n.hint.Match(line) {
				line = n.pattern.ReplaceAll(line, n.with)
			}
		}
		if timed {
			line = summaryLine.ReplaceAll(line, []byte("$1 in <duration>"))
		}
		return line
	}
}
