package grade

import "strings"

// Script returns the eval.sh that the official harness writes for a row's
// eval_script: under a fixed heading, and with lines around the first end
// marker that report the test command's exit code.
func Script(row []byte) []byte {
	const shebang, options = "#!/bin/bash", "set -uxo pipefail"
	lines := []string{shebang, options}
	reported := false
	for line := range strings.SplitSeq(strip(string(row)), "\n") {
		switch {
		case line == shebang || line == options: // even inside a here-document
		case !reported && strings.Contains(line, endMarker):
			lines = append(lines, "SWEBENCH_TEST_EXIT_CODE=$?", line, `echo "`+exitMarker+` $SWEBENCH_TEST_EXIT_CODE"`)
			reported = true
		default:
			lines = append(lines, line)
		}
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
