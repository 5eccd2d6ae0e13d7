package owners

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strings"

	"reprise/internal/filetree"
	"reprise/manifests"
)

var nameSeparators = regexp.MustCompile(`[-_.]+`)

// pip reads a .dist-info folder, whose RECORD is relative to its parent, or an
// .egg-info folder, whose installed-files.txt is relative to itself, or an
// .egg folder, which is the package itself.
func (s *splitter) pip(dir *filetree.Node) {
	var metadata, list, base *filetree.Node
	switch {
	case strings.HasSuffix(dir.Name, ".dist-info"):
		metadata, list, base = dir.Children["METADATA"], dir.Children["RECORD"], dir.Parent
	case strings.HasSuffix(dir.Name, ".egg-info"):
		metadata, list, base = dir.Children["PKG-INFO"], dir.Children["installed-files.txt"], dir
	case strings.HasSuffix(dir.Name, ".egg"):
		metadata = dir.Stat("EGG-INFO/PKG-INFO")
		list = metadata
	default:
		return
	}
	// In the checkout, such a folder is the project's own or a test's fixture.
	inSite := strings.HasSuffix(dir.Parent.Name, "-packages")
	if _, owned := s.claims[metadata]; owned || list == nil || !inSite && s.fallback(dir).Kind == manifests.Checkout {
		return
	}
	f := fields(string(s.read(metadata)))
	o := manifests.Owner{
		Kind:     manifests.Pip,
		Name:     nameSeparators.ReplaceAllString(strings.ToLower(f["Name"]), "-"), // PEP 503
		Version:  f["Version"],
		Location: manifests.Raw(dir.Parent.Path()),
	}
	s.claimTree(dir, o)
	for _, path := range listed(list.Name, s.read(list)) {
		s.claim(base.Lstat(path), o)
	}
}

// listed returns the paths in one of pip's lists of files.
func listed(name string, data []byte) (paths []string) {
	switch name {
	case "installed-files.txt":
		return strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	case "RECORD":
		r := csv.NewReader(bytes.NewReader(data))
		r.FieldsPerRecord, r.LazyQuotes = -1, true
		for row, err := r.Read(); err == nil; row, err = r.Read() {
			paths = append(paths, row[0])
		}
	}
	return paths
}

// bytecode gives each .pyc file in dir to the package of its source.
func (s *splitter) bytecode(dir *filetree.Node) {
	sources := dir
	if dir.Name == "__pycache__" {
		sources = dir.Parent
	}
	for name, n := range dir.Children {
		if !strings.HasSuffix(name, ".pyc") || !n.IsFile() {
			continue
		}
		module, _, _ := strings.Cut(name, ".")
		if h, ok := s.claims[sources.Children[module+".py"]]; ok {
			s.claims[n] = holder{Owner: h.Owner, bytecode: true}
		}
	}
}
