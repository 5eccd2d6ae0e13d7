package store

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"reprise/manifests"
)

// Report is what Check found.
type Report struct {
	Objects  int       `json:"objects"`
	Names    int       `json:"names"`
	Problems []Problem `json:"problems"`
}

// Problem is one piece of damage.
type Problem struct {
	// Object is zero when the damage is not in an object.
	Object  manifests.Digest `json:"object,omitzero"`
	Message string           `json:"message"`
	// Names are the suites and runs that need the object.
	Names []string `json:"names"`
}

// Check hashes every object, and follows every name to all that it needs. The
// error means that the check itself could not run.
func (s *Store) Check(ctx context.Context) (*Report, error) {
	c := &checker{problems: map[manifests.Digest]*Problem{}}
	report := &Report{Problems: []Problem{}}
	entries, err := s.Entries()
	if err != nil {
		report.Problems = append(report.Problems, Problem{Message: err.Error(), Names: []string{}})
	}
	report.Names = len(entries)
	if report.Objects, err = c.hashAll(ctx, s); err != nil {
		return nil, err
	}
	// One shared walk finds what is missing. Only if there is damage is each
	// name walked alone, to say which of them need it.
	shared := s.newWalker(func(ref manifests.Ref, err error) error {
		if err == nil && s.absent(ref.Digest) {
			err = &DamageError{Want: ref.Digest}
		}
		c.note(ref.Digest, err)
		return nil
	})
	for _, e := range entries {
		if err := s.walkEntry(ctx, shared, e); err != nil {
			return nil, err
		}
	}
	if len(c.problems) > 0 {
		if err := c.blame(ctx, s, entries); err != nil {
			return nil, err
		}
	}
	for _, p := range c.problems {
		report.Problems = append(report.Problems, *p)
	}
	slices.SortFunc(report.Problems, func(a, b Problem) int { return strings.Compare(a.Message, b.Message) })
	return report, nil
}

func (s *Store) walkEntry(ctx context.Context, w *walker, e Entry) error {
	roots, err := s.roots(e)
	if err != nil {
		return err
	}
	return w.walk(ctx, roots)
}

type checker struct {
	mu       sync.Mutex
	problems map[manifests.Digest]*Problem
}

func (c *checker) note(d manifests.Digest, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && c.problems[d] == nil {
		c.problems[d] = &Problem{Object: d, Message: err.Error(), Names: []string{}}
	}
}

func (c *checker) hashAll(ctx context.Context, s *Store) (count int, err error) {
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	err = s.eachObject(func(d manifests.Digest, _ string) error {
		if !d.IsZero() {
			count++
			g.Go(func() error {
				c.note(d, s.Rehash(d))
				return nil
			})
		}
		return ctx.Err()
	})
	_ = g.Wait() // the workers return nothing
	return count, err
}

func (c *checker) blame(ctx context.Context, s *Store, entries []Entry) error {
	for _, e := range entries {
		w := s.newWalker(func(ref manifests.Ref, _ error) error {
			if p := c.problems[ref.Digest]; p != nil && !slices.Contains(p.Names, e.Name) {
				p.Names = append(p.Names, e.Name)
			}
			return nil
		})
		if err := s.walkEntry(ctx, w, e); err != nil {
			return err
		}
	}
	return nil
}
