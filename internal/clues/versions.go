package clues

import (
	"regexp"
	"strings"

	"reprise/manifests"
)

// Version is a package's version, as a log gives it.
type Version struct {
	Number string
	// Location is the site-packages folder, where the log names it.
	Location string
}

var (
	// These are anchored, since pip indents what it says of a build's own, temporary environment.
	satisfied = regexp.MustCompile(`^Requirement already satisfied: ([\w.-]+).* in (\S+)(?: \(from .*\))? \((\d[^\s()]*)\)$`)
	installed = regexp.MustCompile(`^Successfully installed (.+)`)
	platform  = regexp.MustCompile(`^platform \S+ -- Python (\d\S*), (.+)`)
	plugins   = regexp.MustCompile(`^plugins: (.+)`)
	sympy     = regexp.MustCompile(`^executable: +\S+ +\((\d[\d.]*)-`)

	nameAndVersion = regexp.MustCompile(`^([\w.-]+)-(\d[^-]*)$`)
	separators     = regexp.MustCompile(`[-_.]+`)
	// buildStamp is the date or commit in the version of a project that was built from its checkout.
	buildStamp   = regexp.MustCompile(`(\.dev)\d+|\+.*`)
	pythonFolder = regexp.MustCompile(`/python\d+\.\d+t?/`)
)

func (c *Clues) readVersions(line string) {
	if m := satisfied.FindStringSubmatch(line); m != nil {
		c.Versions[normalName(m[1])] = Version{Number: steady(m[3]), Location: m[2]}
	} else if m := installed.FindStringSubmatch(line); m != nil {
		for name, number := range pairs(m[1]) {
			c.Versions[name] = Version{Number: number}
		}
	} else if m := platform.FindStringSubmatch(line); m != nil {
		c.suggest("python", m[1])
		for name, number := range pairs(m[2]) {
			c.suggest(name, number)
		}
	} else if m := plugins.FindStringSubmatch(line); m != nil {
		for name, number := range pairs(m[1]) {
			c.suggest("pytest plugin "+name, number) // pytest drops a "pytest-" from the name, if it has one
		}
	} else if m := sympy.FindStringSubmatch(line); m != nil {
		c.suggest("python", m[1])
	}
}

// suggest keeps an earlier version, since later headings may be those of a test's own pytest.
func (c *Clues) suggest(name, number string) {
	if _, ok := c.Versions[name]; !ok {
		c.Versions[name] = Version{Number: number}
	}
}

// pairs reads a list such as "pytest-7.4.0, pluggy-1.3.0".
func pairs(list string) map[string]string {
	found := map[string]string{}
	for word := range strings.FieldsSeq(list) {
		if m := nameAndVersion.FindStringSubmatch(strings.TrimSuffix(word, ",")); m != nil {
			found[normalName(m[1])] = steady(m[2])
		}
	}
	return found
}

func normalName(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

func steady(number string) string { return buildStamp.ReplaceAllString(number, "$1") }

// Complete takes from env, which the log ran in, the versions that the log lacks and
// that other names with their folder. An offline pip stops before it prints any.
func (c *Clues) Complete(env *manifests.Environment, other Clues) {
	anyPython := func(folder string) string { return pythonFolder.ReplaceAllString(folder, "/python/") }
	found := map[string]map[string]bool{}
	for _, part := range env.Parts {
		o, name := part.Owner, normalName(part.Owner.Name)
		site := map[manifests.OwnerKind]string{
			manifests.Pip:   anyPython(string(o.Location)),
			manifests.Conda: string(o.Location) + "/lib/python/site-packages",
		}[o.Kind]
		if site != "" && o.Version != "" && site == anyPython(other.Versions[name].Location) {
			if found[name] == nil {
				found[name] = map[string]bool{}
			}
			found[name][steady(o.Version)] = true
		}
	}
	for name, numbers := range found {
		for number := range numbers {
			if len(numbers) == 1 { // an upgrade can leave an old record behind, and nothing says which is in use
				c.suggest(name, number)
			}
		}
	}
}
