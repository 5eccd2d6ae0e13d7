package drift

import (
	"fmt"
	"slices"
	"strings"

	"reprise/manifests"
	"reprise/store"
)

// files lists the files that differ between two sets of listings of one folder.
func (l *Lister) files(a, b []manifests.Digest) ([]Difference, error) {
	return l.once(fmt.Sprint(a, b), func() ([]Difference, error) {
		from, err := contents(l.a, a)
		if err != nil {
			return nil, err
		}
		to, err := contents(l.b, b)
		return summarize(changedValues(File, from, to)), err
	})
}

// contents leaves folders out: which owner has one depends on all that it holds.
func contents(s *store.Store, listings []manifests.Digest) (map[string]string, error) {
	files := map[string]string{}
	for _, d := range listings {
		var listing manifests.Listing
		if err := s.Load(d, &listing); err != nil {
			return nil, err
		}
		for i := range listing.Entries {
			if e := &listing.Entries[i]; e.Type != manifests.Dir {
				files["/"+string(e.Path)] = Content(e)
			}
		}
	}
	return files, nil
}

// Content says in a few words what a file is. It is empty for nil.
func Content(e *manifests.Entry) string {
	switch {
	case e == nil:
		return ""
	case e.Type == manifests.Symlink:
		return "link to " + string(e.Target)
	case e.Type != manifests.File:
		return string(e.Type)
	case e.Mode&0o100 != 0:
		return Short(e.Object) + ", executable"
	}
	return Short(e.Object)
}

// Short is enough of a digest to tell it from others.
func Short(d manifests.Digest) string { return fmt.Sprintf("%.19s", d) }

// summarize names folders for sorted files, at the greatest depth that leaves only a few lines.
// What is in .git differs between any two clones, so that is always a folder.
func summarize(files []Difference) []Difference {
	for i, f := range files {
		if checkout, _, ok := strings.Cut(f.Name, "/.git/"); ok {
			files[i] = Difference{Kind: Folder, Name: checkout + "/.git"}
		}
	}
	files = slices.Compact(files)
	deepest := 0
	for _, f := range files {
		deepest = max(deepest, strings.Count(f.Name, "/"))
	}
	lines := files
	for depth := deepest - 1; len(lines) > few && depth > 0; depth-- {
		lines = cutAt(files, depth)
	}
	return lines
}

// cutAt puts a folder for its files, wherever one at the given depth has several.
func cutAt(files []Difference, depth int) []Difference {
	var lines []Difference
	last := ""
	for _, f := range files {
		names := strings.SplitN(f.Name, "/", depth+2)
		folder := strings.Join(names[:min(len(names), depth+1)], "/")
		if folder == last {
			lines[len(lines)-1] = Difference{Kind: Folder, Name: folder}
		} else {
			lines, last = append(lines, f), folder
		}
	}
	return slices.Clip(lines)
}
