package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/bmatcuk/doublestar/v4"

	"reprise/manifests"
)

// suiteVersion is the newest version of the suite file that this build reads.
const suiteVersion = 1

// The keys of a suite file. docs/suite-file.schema.json has the same ones.
var (
	settingKeys  = []string{"image", "repository", "command", "parser", "junit", "grader", "services", "nix", "checkout"}
	suiteKeys    = slices.Concat([]string{"version"}, settingKeys, []string{"instances"})
	instanceKeys = slices.Concat([]string{
		"id", "problem_statement", "fail_to_pass", "pass_to_pass",
		"test_patch", "test_patch_file", "gold_patch", "gold_patch_file",
	}, settingKeys)
	// otherSpellings are SWE-bench's names for an instance's keys.
	otherSpellings = map[string]string{
		"instance_id": "id", "FAIL_TO_PASS": "fail_to_pass", "PASS_TO_PASS": "pass_to_pass", "patch": "gold_patch",
	}
)

// settings are given at the top of a suite file, or by an instance for itself.
type settings struct {
	image, repository, command, parser, junit, grader string
	services                                          []manifests.Service
	nix                                               *Nix
	checkout                                          string
}

func readSuite(file string, data []byte) ([]Row, error) {
	root, err := parseYAML(file, data)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	var used budget
	top := newMapping(file, root, suiteKeys, &used)
	// A newer file may have keys that this build lacks, and its version is the better message.
	if err := checkVersion(top); err != nil {
		return nil, err
	}
	defaults := readSettings(top, settings{})
	list := top.entries["instances"].value
	if list == nil {
		top.failf("instances", "missing")
	} else if list.Kind != yaml.SequenceNode {
		top.failf("instances", "want a list, found %s", describe(list))
	}
	if top.err != nil {
		return nil, top.err
	}
	if len(list.Content) > maxRecords {
		return nil, fmt.Errorf("%s: %w", file, errTooMany)
	}
	var set rowSet
	for _, node := range list.Content {
		m := newMapping(file, node, instanceKeys, &used)
		set.add(suiteRow(m, defaults, dir), m.at)
		if err := used.check(); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return set.rows, nil
}

func checkVersion(top *mapping) error {
	e, ok := top.entries["version"]
	if !ok {
		return nil
	}
	var version int
	switch {
	case e.value.ShortTag() != "!!int" || e.value.Decode(&version) != nil || version < 1:
		return e.at.errorf("version", "want the number %d, found %s", suiteVersion, describe(e.value))
	case version > suiteVersion:
		return e.at.errorf("version", "this suite file has version %d, and this reprise reads up to version %d: use a newer reprise", version, suiteVersion)
	}
	return nil
}

// readSettings returns s with the settings that m gives in its place.
func readSettings(m *mapping, s settings) settings {
	if m.exclusive("image", "nix"); m.has("nix") {
		s.image, s.nix = "", readNix(m)
	} else if m.has("image") {
		s.image, s.nix = m.text("image", ""), nil
	}
	s.checkout = m.text("checkout", s.checkout)
	s.command = m.text("command", s.command)
	s.grader = m.text("grader", s.grader)
	if m.has("services") {
		s.services = readServices(m)
	}
	if m.has("repository") {
		if s.repository = path.Clean(m.text("repository", "")); !path.IsAbs(s.repository) {
			m.failf("repository", "want an absolute path in the image, found %.80q", s.repository)
		}
	}
	m.exclusive("parser", "junit")
	if m.has("parser") {
		const prefix = "parse_log_"
		s.parser, s.junit = prefix+strings.TrimPrefix(m.text("parser", ""), prefix), ""
		if err := checkParser(s.parser, manifests.Row{}); err != nil {
			m.failf("parser", "%w; for another test runner, use junit", err)
		}
	}
	if m.has("junit") {
		s.parser, s.junit = "", path.Clean(m.text("junit", ""))
		if !doublestar.ValidatePattern(s.junit) || !filepath.IsLocal(s.junit) {
			m.failf("junit", "want a glob for files inside the repository, relative to it; found %.80q", s.junit)
		}
	}
	return s
}

// suiteRow reads one instance. Paths in it are relative to dir.
func suiteRow(m *mapping, defaults settings, dir string) Row {
	if !m.has("id") {
		m.failf("id", "missing")
	}
	id := m.text("id", "")
	if err := manifests.CheckInstanceID(id); err != nil {
		m.failf("id", "%w", err)
		id = ""
	}
	s := readSettings(m, defaults)
	if s.image == "" && s.nix == nil {
		m.failf("image or nix", "missing; give it here or at the top of the file")
	}
	for _, required := range []struct{ key, value string }{
		{"repository", s.repository}, {"command", s.command}, {"parser or junit", s.parser + s.junit},
	} {
		if required.value == "" {
			m.failf(required.key, "missing; give it here or at the top of the file")
		}
	}
	row := Row{
		ID:         id,
		Image:      resolveImage(strings.ReplaceAll(s.image, "{instance_id}", id), dir),
		Nix:        nixOf(m, s, id, dir),
		Repository: s.repository,
		Grader:     s.grader,
		Tests: manifests.Tests{
			Command:    s.command,
			Parser:     s.parser,
			JUnit:      s.junit,
			EvalType:   manifests.PassAndFail,
			FailToPass: m.tests("fail_to_pass"),
			PassToPass: m.tests("pass_to_pass"),
			Services:   s.services,
		},
		TestPatch: readPatch(m, "test_patch", dir),
		Gold:      readPatch(m, "gold_patch", dir),
		Statement: manifests.Statement{Text: m.optionalText("problem_statement")},
	}
	if len(row.Tests.FailToPass) == 0 {
		m.failf("fail_to_pass", "name at least one test that the gold patch makes pass")
	}
	if row.Gold == nil {
		m.failf("gold_patch or gold_patch_file", "missing")
	}
	if m.err != nil {
		return Row{ID: id, Err: m.err}
	}
	return row
}

// ImageFile divides a reference to an image in a file or a folder. The rest is PATH[:TAG].
func ImageFile(reference string) (transport, rest string, ok bool) {
	transport, rest, _ = strings.Cut(reference, ":")
	return transport, rest, slices.Contains([]string{"oci", "oci-archive", "docker-archive"}, transport)
}

// resolveImage makes the path in a reference to a local image absolute.
func resolveImage(ref, dir string) string {
	scheme, rest, inFile := ImageFile(ref)
	if !inFile || rest == "" || filepath.IsAbs(rest) {
		return ref
	}
	local, _, _ := strings.Cut(rest, ":")
	return scheme + ":" + filepath.Join(dir, local) + rest[len(local):]
}

// confine follows the links in a path, and refuses one that ends outside dir. A suite
// file may come from anyone, and what it names is copied into a store that may be exported.
func confine(dir, name string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	found, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	if rel, err := filepath.Rel(dir, found); err != nil || !isBelow(rel) {
		return "", fmt.Errorf("%s does not lead to a place below the suite file's folder", name)
	}
	return found, nil
}

// readPatch returns a patch that is given in place or by file name, and nil if it is neither.
func readPatch(m *mapping, key, dir string) []byte {
	fileKey := key + "_file"
	m.exclusive(key, fileKey)
	if patch := m.optionalText(key); patch != "" {
		return []byte(patch)
	}
	name := m.text(fileKey, "")
	if name == "" || m.err != nil {
		return nil
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		m.failf(fileKey, "%s is not a regular file", name)
		return nil
	}
	if _, err := confine(dir, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.failf(fileKey, "%w", err)
		return nil
	}
	patch, err := readFile(name, manifests.MaxPatchSize)
	if err != nil {
		m.failf(fileKey, "%w", err)
	} else if len(patch) == 0 {
		m.failf(fileKey, "%s is empty", name)
	}
	m.fail(m.used.spend(len(patch)))
	return patch
}
