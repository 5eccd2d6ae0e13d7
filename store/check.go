package store

import (
	"context"
	"fmt"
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
	roots, err := s.roots()
	if err != nil {
		report.Problems = append(report.Problems, Problem{Message: err.Error(), Names: []string{}})
	}
	entries, _ := s.Entries() // roots gave the error
	report.Names = len(entries)
	for _, e := range entries {
		if err := s.checkEntry(e); err != nil {
			report.Problems = append(report.Problems, Problem{Message: err.Error(), Names: []string{e.Name}})
		}
	}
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
	for _, r := range roots {
		if err := shared.walk(ctx, r.refs); err != nil {
			return nil, err
		}
	}
	if len(c.problems) > 0 {
		if err := c.blame(ctx, s, roots); err != nil {
			return nil, err
		}
	}
	for _, p := range c.problems {
		report.Problems = append(report.Problems, *p)
	}
	slices.SortFunc(report.Problems, func(a, b Problem) int { return strings.Compare(a.Message, b.Message) })
	return report, nil
}

// checkEntry makes sure that a name shows the digest of what it points to. A
// manifest that cannot be read is left for the walk to report.
func (s *Store) checkEntry(e Entry) error {
	doc, err := manifests.New(e.Kind)
	if err != nil || s.Load(e.Manifest, doc) != nil {
		return err
	}
	want, err := describe(e.Name, doc)
	if err == nil && want.Digest != e.Digest {
		return fmt.Errorf("the name %q is listed with digest %s, but its manifest gives %s", e.Name, e.Digest, want.Digest)
	}
	return err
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

func (c *checker) blame(ctx context.Context, s *Store, roots []root) error {
	for _, r := range roots {
		w := s.newWalker(func(ref manifests.Ref, _ error) error {
			if p := c.problems[ref.Digest]; p != nil && !slices.Contains(p.Names, r.name) {
				p.Names = append(p.Names, r.name)
			}
			return nil
		})
		if err := w.walk(ctx, r.refs); err != nil {
			return err
		}
	}
	return nil
}
