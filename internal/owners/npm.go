package owners

import (
	"encoding/json"
	"strings"

	"reprise/internal/filetree"
	"reprise/manifests"
)

// npm reads a folder of node_modules or of a scope there. Folders come outermost
// first, so a nested package takes its files from the one around it.
func (s *splitter) npm(dir *filetree.Node) {
	modules := dir.Parent
	if modules != nil && strings.HasPrefix(modules.Name, "@") {
		modules = modules.Parent
	}
	if modules == nil || modules.Name != "node_modules" {
		return
	}
	record := dir.Children["package.json"]
	if h, owned := s.claims[record]; owned && h.Kind != manifests.Npm {
		return
	}
	var p struct{ Name, Version string }
	if json.Unmarshal(s.read(record), &p) == nil {
		s.claimTree(dir, manifests.Owner{Kind: manifests.Npm, Name: p.Name, Version: p.Version, Location: manifests.Raw(modules.Path())})
	}
}
