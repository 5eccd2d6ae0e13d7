// Package filetree is a root file system held in memory. Paths and symbolic
// links are resolved within it, so no name in an image can reach the host.
package filetree

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"reprise/manifests"
)

// Limits of Linux, which a tree must meet to be mounted.
const (
	maxName  = 255
	maxPath  = 4095
	maxLinks = 40
)

// Node is a name in the tree.
type Node struct {
	// Inode is shared by hard links. Its Path and Link are not used.
	Inode    *manifests.Entry
	Name     string
	Parent   *Node
	Children map[string]*Node

	pathLen int
}

// New returns an empty root.
func New() *Node {
	return &Node{Inode: impliedDir(), Children: map[string]*Node{}}
}

func impliedDir() *manifests.Entry {
	return &manifests.Entry{Type: manifests.Dir, Mode: 0o755}
}

// CheckPath refuses a path that is not clean and relative, or that Linux cannot hold.
func CheckPath(path string) error {
	if len(path) > maxPath {
		return fmt.Errorf("path %.80q is over %d bytes long", path, maxPath)
	}
	for name := range strings.SplitSeq(path, "/") {
		if !validName(name) {
			return fmt.Errorf("path %.200q holds a name that no file can have", path)
		}
	}
	return nil
}

func validName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= maxName && strings.IndexByte(name, 0) < 0
}

// IsDir reports whether n is a folder. Like IsFile, it accepts nil.
func (n *Node) IsDir() bool { return n != nil && n.Inode.Type == manifests.Dir }

// IsFile reports whether n is a regular file.
func (n *Node) IsFile() bool { return n != nil && n.Inode.Type == manifests.File }

// Path returns the absolute path of n.
func (n *Node) Path() string {
	switch {
	case n.Parent == nil:
		return "/"
	case n.Parent.Parent == nil:
		return "/" + n.Name
	}
	return n.Parent.Path() + "/" + n.Name
}

// PathLen is the length of Path, and 0 for the root.
func (n *Node) PathLen() int { return n.pathLen }

// Fits reports whether Linux can hold a file of that name in the folder n.
func (n *Node) Fits(name string) bool { return validName(name) && n.pathLen+len(name) <= maxPath }

// Set puts an inode under a name in the folder n. A folder that replaces a
// folder keeps its content.
func (n *Node) Set(name string, inode *manifests.Entry) *Node {
	child := n.Children[name]
	if !child.IsDir() || inode.Type != manifests.Dir {
		child = &Node{Name: name, Parent: n, pathLen: n.pathLen + 1 + len(name)}
		if inode.Type == manifests.Dir {
			child.Children = map[string]*Node{}
		}
		n.Children[name] = child
	}
	child.Inode = inode
	return child
}

// Sorted returns what the folder n holds, in bytewise order of name.
func (n *Node) Sorted() []*Node {
	return slices.SortedFunc(maps.Values(n.Children), func(a, b *Node) int { return strings.Compare(a.Name, b.Name) })
}

// Walk visits n and then all below it, in order of name.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	if len(n.Children) > 0 {
		for _, child := range n.Sorted() {
			child.Walk(visit)
		}
	}
}
