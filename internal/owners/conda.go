package owners

import (
	"encoding/json"
	"strings"

	"reprise/internal/filetree"
	"reprise/manifests"
)

type condaRecord struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Files   []string `json:"files"`
}

// conda reads a prefix's conda-meta folder, or a package cache. A cached copy is
// an installation of its own, located in the cache.
func (s *splitter) conda(dir *filetree.Node) {
	switch dir.Name {
	case "conda-meta":
		for _, record := range dir.Sorted() {
			if !strings.HasSuffix(record.Name, ".json") {
				continue
			}
			o, files := s.readConda(record, dir.Parent)
			s.claim(record, o)
			for _, path := range files {
				s.claim(dir.Parent.Lstat(path), o)
			}
		}
	case "pkgs":
		for _, unpacked := range dir.Sorted() {
			if o, _ := s.readConda(unpacked.Stat("info/index.json"), dir); o.Name != "" {
				s.claimTree(unpacked, o)
				s.claim(dir.Children[unpacked.Name+".conda"], o)
				s.claim(dir.Children[unpacked.Name+".tar.bz2"], o)
			}
		}
	}
}

func (s *splitter) readConda(record, location *filetree.Node) (manifests.Owner, []string) {
	var r condaRecord
	if json.Unmarshal(s.read(record), &r) != nil {
		return manifests.Owner{}, nil
	}
	return manifests.Owner{Kind: manifests.Conda, Name: r.Name, Version: r.Version, Location: manifests.Raw(location.Path())}, r.Files
}
