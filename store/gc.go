package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"reprise/internal/disk"
	"reprise/manifests"
)

// gcPatience outlasts commands that only read, such as list.
const gcPatience = 2 * time.Second

// Collection is what GC removed.
type Collection struct {
	Objects int `json:"objects"`
	// Bytes includes trees and scratch space.
	Bytes int64 `json:"bytes"`
	// Busy means that other commands held leases, so no object was removed.
	Busy bool `json:"busy"`
}

// GC removes the objects that no name or journal needs, the trees that are not in use, and
// what killed commands left behind. Nothing else in this process may use the
// store meanwhile. It removes no object while a document that a name needs is
// unreadable, since it cannot tell what that document refers to.
func (s *Store) GC(ctx context.Context) (c Collection, err error) {
	derived := func() int64 { return s.treeBytes() + s.scratchBytes() }
	before := derived()
	if err := errors.Join(s.shared.sweepScratch(), s.local.sweepScratch(), s.evictTrees(-1)); err != nil {
		return c, err
	}
	c.Bytes = max(0, before-derived())

	// A failed attempt at the exclusive lock drops the shared one, so always take that back.
	defer func() { err = errors.Join(err, disk.Lock(context.WithoutCancel(ctx), s.lease, disk.Shared)) }()
	patience, cancel := context.WithTimeout(ctx, gcPatience)
	defer cancel()
	if err := disk.Lock(patience, s.lease, disk.Exclusive); errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		c.Busy = true
		return c, nil
	} else if err != nil {
		return c, err
	}

	defer s.room.forget()
	live, err := s.mark(ctx)
	if err != nil {
		return c, err
	}
	// What refers to objects goes first, so that a kill leaves no reference dangling.
	err = errors.Join(
		s.bases.keep(live),
		s.prune(".", func(name string) bool { return !disk.IsPartial(name) }),
		s.prune(journalsDir, s.hasJournal),
		s.prune(namesDir, validName.MatchString),
		s.prune(locksDir, func(string) bool { return false }),
		s.prune(memosDir, func(name string) bool {
			m, ok := s.readMemo(name)
			return ok && live[m.Subject]
		}))
	if err != nil {
		return c, err
	}
	if err := s.sweep(ctx, live, true, &c); err != nil {
		return c, err
	}
	return c, s.sweep(ctx, live, false, &c)
}

func (s *Store) mark(ctx context.Context) (map[manifests.Digest]bool, error) {
	roots, err := s.roots()
	if err != nil {
		return nil, err
	}
	live := map[manifests.Digest]bool{}
	w := s.newWalker(func(ref manifests.Ref, err error) error {
		live[ref.Digest] = true
		return err
	})
	for _, r := range roots {
		if err := w.walk(ctx, r.refs); err != nil {
			return nil, fmt.Errorf("find what %q needs: %w", r.name, err)
		}
	}
	return live, s.markBases(live)
}

// markBases adds what the live objects are packed against.
func (s *Store) markBases(live map[manifests.Digest]bool) error {
	return s.eachObject(func(d manifests.Digest, path string) error {
		for next := live[d] && strings.HasSuffix(path, packedSuffix); next; {
			f, err := s.openObject(d)
			if _, damaged := errors.AsType[*DamageError](err); damaged {
				return nil // nothing can be had from it
			} else if err != nil {
				return err
			}
			if next, d = f.packed && !live[f.base], f.base; next {
				live[d] = true
			}
			_ = f.Close()
		}
		return nil
	})
}

// needed is false for a packed file that a whole one hides.
func needed(live map[manifests.Digest]bool, d manifests.Digest, path string) bool {
	whole, packed := strings.CutSuffix(path, packedSuffix)
	return live[d] && (!packed || !exists(whole))
}

// sweep removes the packed files or the others.
func (s *Store) sweep(ctx context.Context, live map[manifests.Digest]bool, packed bool, c *Collection) error {
	return s.eachObject(func(d manifests.Digest, path string) error {
		if strings.HasSuffix(path, packedSuffix) != packed || needed(live, d, path) {
			return ctx.Err()
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		c.Objects++
		c.Bytes += disk.Allocated(info)
		return errors.Join(ctx.Err(), os.Remove(path))
	})
}

func (s *Store) prune(dir string, keep func(name string) bool) error {
	files, err := os.ReadDir(s.path(dir))
	for _, f := range files {
		if !keep(f.Name()) {
			err = errors.Join(err, os.Remove(s.path(dir, f.Name())))
		}
	}
	return err
}
