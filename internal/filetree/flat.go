package filetree

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"reprise/manifests"
)

// FromEntries builds the tree of a flat listing in which each folder comes before
// what it holds. It refuses a listing that no file system could have given.
func FromEntries(entries []manifests.Entry) (*Node, error) {
	root := New()
	dirs := map[string]*Node{"": root}
	groups := map[manifests.Raw]*manifests.Entry{}
	for i := range entries {
		e := &entries[i]
		path := string(e.Path)
		inode, err := inodeOf(e, groups)
		if err != nil {
			return nil, fmt.Errorf("path %.200q: %w", path, err)
		}
		if i == 0 && path == "." && e.Type == manifests.Dir {
			root.Inode = e
			continue
		}
		if err := CheckPath(path); err != nil {
			return nil, err
		}
		cut := strings.LastIndexByte(path, '/') + 1
		parent, name := dirs[path[:cut]], path[cut:]
		if parent == nil || parent.Children[name] != nil {
			return nil, fmt.Errorf("path %q is repeated, or is not inside a folder", path)
		}
		if n := parent.Set(name, inode); n.IsDir() {
			dirs[path+"/"] = n
		}
	}
	return root, nil
}

// inodeOf returns e, or the first entry of its group of hard links.
func inodeOf(e *manifests.Entry, groups map[manifests.Raw]*manifests.Entry) (*manifests.Entry, error) {
	switch e.Type {
	case manifests.File, manifests.Dir, manifests.Symlink, manifests.Fifo, manifests.CharDevice, manifests.BlockDevice:
	default:
		return nil, fmt.Errorf("no file has the type %.40q", e.Type)
	}
	switch {
	case e.Link == "":
		return e, nil
	case e.Type == manifests.Dir:
		return nil, errors.New("a folder cannot be a hard link")
	case e.Link == e.Path:
		groups[e.Link] = e
		return e, nil
	}
	renamed := *e
	renamed.Path = e.Link
	if first := groups[e.Link]; reflect.DeepEqual(first, &renamed) {
		return first, nil
	}
	return nil, fmt.Errorf("it is a hard link to %.200q, which is not an earlier file that equals it", e.Link)
}

// Flat returns the entries of the tree under the root n, in the order of Sort,
// with Link set on each group of hard links.
func (n *Node) Flat() []manifests.Entry {
	var entries []manifests.Entry
	first := map[*manifests.Entry]int{}
	var add func(n *Node, path string)
	add = func(n *Node, path string) {
		e := *n.Inode
		e.Path, e.Link = manifests.Raw(path), ""
		if i, linked := first[n.Inode]; linked {
			entries[i].Link = entries[i].Path
			e.Link = entries[i].Path
		} else {
			first[n.Inode] = len(entries)
		}
		entries = append(entries, e)
		prefix := path + "/"
		if path == "." {
			prefix = ""
		}
		for _, child := range n.Sorted() {
			add(child, prefix+child.Name)
		}
	}
	add(n, ".")
	return entries
}

// Sort puts entries in tree order: each folder directly before what it holds,
// and the names within a folder in bytewise order. That is also a NAR's order.
func Sort(entries []manifests.Entry) {
	slices.SortFunc(entries, func(a, b manifests.Entry) int { return compare(string(a.Path), string(b.Path)) })
}

func compare(a, b string) int {
	if a == "." {
		a = ""
	}
	if b == "." {
		b = ""
	}
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// Within reports whether a path is the folder dir or lies below it. Both are
// relative, or both absolute.
func Within(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}
