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
}

// New returns an empty root.
func New() *Node {
	return &Node{Inode: impliedDir(), Children: map[string]*Node{}}
}

func impliedDir() *manifests.Entry {
	return &manifests.Entry{Type: manifests.Dir, Mode: 0o755}
}

// FromEntries builds the tree of a flat listing in which each folder comes before
// what it holds. It refuses a listing that no file system could have given.
func FromEntries(entries []manifests.Entry) (*Node, error) {
	root := New()
	dirs := map[string]*Node{"": root}
	for i := range entries {
		e := &entries[i]
		path := string(e.Path)
		if path == "." && e.Type == manifests.Dir {
			root.Inode = e
			continue
		}
		cut := strings.LastIndexByte(path, '/') + 1
		parent, name := dirs[path[:cut]], path[cut:]
		if err := CheckPath(path); err != nil {
			return nil, err
		}
		if parent == nil || parent.Children[name] != nil {
			return nil, fmt.Errorf("path %q is repeated, or is not inside a folder", path)
		}
		if n := parent.Set(name, e); n.IsDir() {
			dirs[path+"/"] = n
		}
	}
	return root, nil
}

// CheckPath refuses a path that is not clean and relative, or that Linux cannot hold.
func CheckPath(path string) error {
	if len(path) > maxPath {
		return fmt.Errorf("path %.80q is over %d bytes long", path, maxPath)
	}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || len(name) > maxName || strings.ContainsRune(name, 0) {
			return fmt.Errorf("path %.200q holds a name that no file can have", path)
		}
	}
	return nil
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

// Set puts an inode under a name in the folder n. A folder that replaces a
// folder keeps its content.
func (n *Node) Set(name string, inode *manifests.Entry) *Node {
	child := n.Children[name]
	if !child.IsDir() || inode.Type != manifests.Dir {
		child = &Node{Name: name, Parent: n}
		if inode.Type == manifests.Dir {
			child.Children = map[string]*Node{}
		}
		n.Children[name] = child
	}
	child.Inode = inode
	return child
}

// Stat finds a path, relative to n unless it is absolute, and follows symbolic
// links. It returns nil if there is none.
func (n *Node) Stat(path string) *Node {
	links := maxLinks
	return n.resolve(path, false, &links)
}

// Lstat is Stat that does not follow a link in the last place.
func (n *Node) Lstat(path string) *Node {
	cut := strings.LastIndexByte(path, '/') + 1
	dir, name := n.Stat(path[:cut]), path[cut:]
	if !dir.IsDir() {
		return nil
	}
	if name == "" || name == "." || name == ".." {
		return dir.Stat(name)
	}
	return dir.Children[name]
}

// MkdirAll is Stat that makes the folders that are missing. It returns nil if
// something other than a folder is in the way.
func (n *Node) MkdirAll(path string) *Node {
	links := maxLinks
	if dir := n.resolve(path, true, &links); dir.IsDir() {
		return dir
	}
	return nil
}

func (n *Node) resolve(path string, create bool, links *int) *Node {
	for strings.HasPrefix(path, "/") && n.Parent != nil {
		n = n.Parent
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case !n.IsDir():
			return nil
		case name == "" || name == "." || name == ".." && n.Parent == nil:
			continue
		case name == "..":
			n = n.Parent
			continue
		}
		child := n.Children[name]
		if child == nil && create {
			child = n.Set(name, impliedDir())
		}
		if child != nil && child.Inode.Type == manifests.Symlink {
			if *links--; *links < 0 {
				return nil
			}
			child = n.resolve(string(child.Inode.Target), create, links)
		}
		n = child
	}
	return n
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
