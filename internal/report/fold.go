package report

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// fold shortens the lines of a unified diff to about the given size. A long run of
// removed or added lines loses its middle, since a log tells most at its ends, and so
// that one side does not crowd out the other. A line that starts with a backslash marks each gap.
func fold(lines []string, size int) (text string, cut bool) {
	if fitting(slices.All(lines), size) == len(lines) {
		return strings.Join(append(lines, ""), "\n"), false
	}
	var out strings.Builder
	for len(lines) > 0 && out.Len() < size {
		n := slices.IndexFunc(lines, func(line string) bool { return line[0] != lines[0][0] })
		if n < 0 {
			n = len(lines)
		}
		run := lines[:n]
		lines = lines[n:]
		// Two runs then take two thirds of the size, and leave room for what follows.
		head, tail := max(1, fitting(slices.All(run), size/6)), fitting(slices.Backward(run), size/6)
		if gap := n - head - tail; gap > 1 {
			kind := map[byte]string{'-': "removed", '+': "added", ' ': "equal"}[run[0][0]]
			run, cut = slices.Concat(run[:head], []string{fmt.Sprintf(`\ %d %s lines left out`, gap, kind)}, run[n-tail:]), true
		}
		out.WriteString(strings.Join(run, "\n") + "\n")
	}
	if len(lines) > 0 {
		fmt.Fprintf(&out, "\\ %s of the diff left out\n", count(len(lines), "more line"))
	}
	return out.String(), cut || len(lines) > 0
}

// fitting counts the lines that fit in size bytes.
func fitting(lines iter.Seq2[int, string], size int) (n int) {
	for _, line := range lines {
		if size -= len(line) + 1; size < 0 {
			break
		}
		n++
	}
	return n
}
