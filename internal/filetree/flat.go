package filetree

import (
	"slices"
	"strings"

	"reprise/manifests"
)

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
		if n.Parent == nil {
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
