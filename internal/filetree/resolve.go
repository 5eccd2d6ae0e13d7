package filetree

import (
	"strings"

	"reprise/manifests"
)

// Stat finds a path, relative to n unless it is absolute, and follows symbolic
// links. It returns nil if there is none.
func (n *Node) Stat(path string) *Node {
	return new(resolver).resolve(n, path)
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
// something other than a folder is in the way, or Linux could not hold the path.
func (n *Node) MkdirAll(path string) *Node {
	r := resolver{allowMissing: true}
	dir := r.resolve(n, path)
	if !dir.IsDir() {
		return nil
	}
	for _, name := range r.missing {
		if !dir.Fits(name) {
			return nil
		}
		dir = dir.Set(name, impliedDir())
	}
	return dir
}

type resolver struct {
	links        int
	allowMissing bool
	// missing is the part of the path that lies beyond the last folder that
	// exists. Nothing is made on the way, since ".." may lead back out of it.
	missing []string
}

func (r *resolver) resolve(n *Node, path string) *Node {
	for strings.HasPrefix(path, "/") && n != nil && n.Parent != nil {
		n = n.Parent
	}
	for name := range strings.SplitSeq(path, "/") {
		switch {
		case !n.IsDir():
			return nil
		case name == "" || name == ".":
		case name == ".." && len(r.missing) > 0:
			r.missing = r.missing[:len(r.missing)-1]
		case name == "..":
			if n.Parent != nil {
				n = n.Parent
			}
		default:
			n = r.enter(n, name)
		}
	}
	return n
}

func (r *resolver) enter(dir *Node, name string) *Node {
	child := dir.Children[name]
	switch {
	case r.allowMissing && (child == nil || len(r.missing) > 0):
		r.missing = append(r.missing, name)
		return dir
	case child == nil || child.Inode.Type != manifests.Symlink:
		return child
	}
	if r.links++; r.links > maxLinks {
		return nil
	}
	return r.resolve(dir, string(child.Inode.Target))
}
