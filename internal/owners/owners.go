// Package owners divides a root file system by who installed each file. It reads
// the package managers' records as data, and runs nothing. Start with [Split].
//
// A record that cannot be understood is passed over. Its files then count as
// the rest, so the division is coarser and nothing is lost.
package owners

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"reprise/internal/filetree"
	"reprise/manifests"
	"reprise/nix"
)

const (
	// maxRecord is far above the largest real record, a conda package's file list.
	maxRecord = 128 << 20
	// maxLabel is the length of the longest file name, which a package's name is part of.
	maxLabel = 255
)

// ReadFunc returns the content of an object.
type ReadFunc func(manifests.Digest) ([]byte, error)

// holder is a share's identity.
type holder struct {
	manifests.Owner
	bytecode bool
}

type splitter struct {
	root, checkout *filetree.Node
	readObject     ReadFunc
	claims         map[*filetree.Node]holder
	err            error // the first failure to read the store
}

// Split gives every entry under root to exactly one share. The shares are
// sorted by owner, and their entries are in tree order.
func Split(root, checkout *filetree.Node, read ReadFunc) ([]nix.Share, error) {
	s := &splitter{root: root, checkout: checkout, readObject: read, claims: map[*filetree.Node]holder{}}
	var dirs []*filetree.Node
	root.Walk(func(n *filetree.Node) {
		if n.IsDir() {
			dirs = append(dirs, n)
		}
	})
	// A later claim wins. pip and npm pass over a record that a package already
	// owns, so they take only what they really installed or upgraded.
	s.dpkg()
	s.apk()
	for _, find := range []func(*filetree.Node){s.conda, s.pip, s.npm, s.bytecode} {
		for _, dir := range dirs {
			find(dir)
		}
	}
	if s.err != nil {
		return nil, s.err
	}
	s.settle(root)
	return s.shares(), nil
}

// read returns a regular file's content, and nothing for any other node.
func (s *splitter) read(n *filetree.Node) []byte {
	if !n.IsFile() || n.Inode.Size > maxRecord || s.err != nil {
		return nil
	}
	var data []byte
	data, s.err = s.readObject(n.Inode.Object)
	return data
}

func (s *splitter) claim(n *filetree.Node, o manifests.Owner) {
	if n != nil && o.Name != "" {
		o.Name, o.Version = label(o.Name), label(o.Version)
		s.claims[n] = holder{Owner: o}
	}
}

// label makes text from an image fit to be stored in JSON and printed.
func label(text string) string {
	return strings.Map(func(r rune) rune {
		if r == utf8.RuneError || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text[:min(len(text), maxLabel)])
}

func (s *splitter) claimTree(n *filetree.Node, o manifests.Owner) {
	n.Walk(func(n *filetree.Node) { s.claim(n, o) })
}

// fallback is the holder of a node that no package claims.
func (s *splitter) fallback(n *filetree.Node) holder {
	top := n
	for ; n != nil; n = n.Parent {
		if n == s.checkout {
			return holder{Owner: manifests.Owner{Kind: manifests.Checkout, Name: cmp.Or(label(n.Name), "/")}}
		}
		if n.Parent != nil {
			top = n
		}
	}
	// By top folder, so that a changed /root does not make a new copy of /var.
	name := "/"
	if top.IsDir() {
		name += label(top.Name)
	}
	return holder{Owner: manifests.Owner{Kind: manifests.Rest, Name: name}}
}

// settle gives each file its holder, and each folder to the one owner of all it
// holds, so that swapping a package out leaves no folder of it behind. An
// unclaimed folder with no files has no say, and stays unsettled.
func (s *splitter) settle(n *filetree.Node) (h holder, settled bool) {
	mixed := false
	for _, child := range n.Children {
		switch c, ok := s.settle(child); {
		case !ok:
		case !settled:
			h, settled = c, true
		default:
			mixed = mixed || c.Owner != h.Owner
			h.bytecode = h.bytecode && c.bytecode
		}
	}
	if !settled {
		h, settled = s.claims[n]
	}
	if mixed || n == s.root || n == s.checkout || !settled && !n.IsDir() {
		h, settled = s.fallback(n), true
	}
	if settled {
		s.claims[n] = h
	}
	return h, settled
}

func (s *splitter) shares() []nix.Share {
	flat, next := s.root.Flat(), 0
	entries := map[holder][]manifests.Entry{}
	s.root.Walk(func(n *filetree.Node) { // the order of Flat
		h, settled := s.claims[n]
		if !settled {
			h = s.claims[n.Parent]
			s.claims[n] = h
		}
		entries[h] = append(entries[h], flat[next])
		next++
	})
	var shares []nix.Share
	for _, h := range slices.SortedFunc(maps.Keys(entries), compareHolders) {
		shares = append(shares, nix.Share{Owner: h.Owner, Bytecode: h.bytecode, Entries: entries[h]})
	}
	return shares
}

func compareHolders(a, b holder) int {
	rank := map[bool]int{true: 1}
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Location, b.Location), cmp.Compare(a.Name, b.Name),
		cmp.Compare(a.Version, b.Version), rank[a.bytecode]-rank[b.bytecode])
}

// fields reads the "Key: value" lines of one paragraph. The first of a key wins.
func fields(paragraph string) map[string]string {
	m := map[string]string{}
	for line := range strings.Lines(paragraph) {
		if key, value, ok := strings.Cut(line, ":"); ok && m[key] == "" {
			m[key] = strings.TrimSpace(value)
		}
	}
	return m
}
