package store

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"reprise/manifests"
)

// roots lists what a name keeps alive: its manifest and its journal.
func (s *Store) roots(e Entry) ([]manifests.Ref, error) {
	journal, err := s.Journal(e.Name)
	return append(journal, manifests.Ref{Digest: e.Manifest, Format: e.Kind}), err
}

// walker visits each object that some references lead to, once.
type walker struct {
	store *Store
	seen  map[visited]bool
	// visit gets the error from loading a document, and returns one to end the walk.
	visit func(ref manifests.Ref, err error) error
}

// visited includes the format, since a document can also be a file of a store path.
type visited struct {
	digest manifests.Digest
	format manifests.Format
}

func (s *Store) newWalker(visit func(manifests.Ref, error) error) *walker {
	return &walker{store: s, seen: map[visited]bool{}, visit: visit}
}

func (w *walker) walk(ctx context.Context, refs []manifests.Ref) error {
	for _, ref := range refs {
		key := visited{ref.Digest, ref.Format}
		if w.seen[key] || ref.Optional && w.store.absent(ref.Digest) {
			continue
		}
		w.seen[key] = true
		children, loadErr := w.children(ref)
		if err := errors.Join(ctx.Err(), w.visit(ref, loadErr)); err != nil {
			return err
		}
		if err := w.walk(ctx, children); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) children(ref manifests.Ref) ([]manifests.Ref, error) {
	if ref.Format == "" {
		return nil, nil
	}
	doc, err := manifests.New(ref.Format)
	if err != nil {
		return nil, err
	}
	if err := w.store.Load(ref.Digest, doc); err != nil {
		return nil, err
	}
	return doc.Refs(), nil
}

func (s *Store) absent(d manifests.Digest) bool {
	_, err := os.Lstat(s.objectFile(d))
	return errors.Is(err, fs.ErrNotExist)
}
