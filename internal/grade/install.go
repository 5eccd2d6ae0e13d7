package grade

import (
	"path"
	"slices"
	"strings"
)

// Line is a line of a script.
type Line struct {
	// Number counts from 1.
	Number int
	Text   string
}

// InstallLines returns the lines of a [Script] that install the project or
// packages before the tests start. Each is a whole top-level statement, so a
// caller may put a command after it. An installation that spans lines, or sits
// in a block that does, is left out.
func InstallLines(script []byte) []Line {
	var lines []Line
	for s := range statements(string(script)) {
		if strings.Contains(s.Text, startMarker) {
			break
		}
		if s.alone && slices.ContainsFunc(s.commands, installs) {
			lines = append(lines, s.Line)
		}
	}
	return lines
}

// installers maps a program to its subcommands that install.
var installers = map[string][]string{
	"pip":        {"install"},
	"setup.py":   {"install", "develop", "build_ext"},
	"uv":         {"install", "sync"},
	"poetry":     {"install"},
	"conda":      {"install"},
	"mamba":      {"install"},
	"micromamba": {"install"},
	"apt":        {"install"},
	"apt-get":    {"install"},
	"apk":        {"add"},
	"npm":        {"install", "i", "ci"},
	"pnpm":       {"install", "i", "add"},
	"yarn":       {"install", "add"},
	"composer":   {"install", "update", "require"},
	"bundle":     {"install"},
	"gem":        {"install"},
}

// wrappers run the program that their arguments name.
var wrappers = []string{"python", "env", "sudo", "time", "timeout", "command"}

// installs reports whether the words of a simple command run an installer.
func installs(words []string) bool {
	for i, word := range words {
		program := strings.TrimRight(path.Base(word), "0123456789.") // pip3.9 is pip
		if subcommands, ok := installers[program]; ok {
			arguments := slices.DeleteFunc(slices.Clone(words[i+1:]), isOption)
			if len(arguments) == 0 {
				return program == "yarn" && !slices.Contains(words, "--version")
			}
			return arguments[0] != "run" && slices.ContainsFunc(arguments, func(a string) bool { return slices.Contains(subcommands, a) })
		}
		isNumber, isAssignment := program == "", strings.Contains(word, "=")
		if !isNumber && !isAssignment && !isOption(word) && !slices.Contains(wrappers, program) {
			break
		}
	}
	return false
}

func isOption(word string) bool { return strings.HasPrefix(word, "-") }
