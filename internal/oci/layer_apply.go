package oci

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"reprise/internal/filetree"
	"reprise/manifests"
)

// applier lays layers over a tree. A path that leads through a symbolic link is
// resolved within the tree, as umoci does.
type applier struct {
	root *filetree.Node
	// fresh holds what this layer has written, and the folders that lead there.
	// A whiteout hides only what lower layers wrote, wherever it stands in its own.
	fresh map[*filetree.Node]bool
	// metadata is counted here too, since one entry can imply thousands of folders.
	metadata int
}

func (a *applier) apply(entries []manifests.Entry) error {
	a.fresh = make(map[*filetree.Node]bool, len(entries))
	for i := range entries {
		if err := a.add(&entries[i]); err != nil {
			return fmt.Errorf("entry %.200q: %w", entries[i].Path, err)
		}
	}
	return nil
}

func (a *applier) add(e *manifests.Entry) error {
	dirPath, name := path.Split(string(e.Path))
	if name == "." {
		if e.Type != manifests.Dir {
			return errors.New("the root is not a folder")
		}
		a.root.Inode = e
		return nil
	}
	if e.Type == manifests.Whiteout {
		a.whiteout(a.root.Stat(dirPath), name)
		return nil
	}
	dir := a.root.MkdirAll(dirPath)
	if dir == nil {
		return errors.New("its parent is not a folder, and cannot be made one")
	}
	if !dir.Fits(name) {
		return errors.New("with its links resolved, the path is longer than Linux allows")
	}
	if e.Type == manifests.HardLink {
		target := a.root.Lstat(string(e.Target))
		if target == nil || target.IsDir() {
			return fmt.Errorf("it is a hard link to %.200q, which is not a file of the image", e.Target)
		}
		e = target.Inode
	}
	for n := dir.Set(name, e); n != nil && !a.fresh[n]; n = n.Parent {
		// Such a name could not be written to a layer again.
		if strings.HasPrefix(n.Name, whiteoutPrefix) {
			return errors.New("it lies inside a whiteout")
		}
		if a.metadata += entryCost + n.PathLen(); a.metadata > maxMetadata {
			return errTooMuchMetadata
		}
		a.fresh[n] = true
	}
	return nil
}

func (a *applier) whiteout(dir *filetree.Node, name string) {
	switch {
	case !dir.IsDir():
	case name == opaqueMarker:
		for _, child := range dir.Children {
			a.hide(child)
		}
	default:
		if child := dir.Children[strings.TrimPrefix(name, whiteoutPrefix)]; child != nil {
			a.hide(child)
		}
	}
}

func (a *applier) hide(n *filetree.Node) {
	if !a.fresh[n] {
		delete(n.Parent.Children, n.Name)
		return
	}
	for _, child := range n.Children {
		a.hide(child)
	}
}
