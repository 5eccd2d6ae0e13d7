package verify

import (
	"context"
	"slices"
	"sync"

	"reprise/internal/swap"
	"reprise/manifests"
)

// leads lets a culprit that was found for one instance be tried first on the others.
// The zero value is ready to use.
type leads struct {
	mu       sync.Mutex
	culprits []string
	searches []*openSearch
}

// openSearch is a search of an environment that is under way.
type openSearch struct {
	suspects map[string]bool
	ended    chan struct{}
}

func (l *leads) add(culprits []*swap.Suspect) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range culprits {
		if causeFor(s.Input) == Cause(manifests.InputEnvironment) && !slices.Contains(l.culprits, s.Name) {
			l.culprits = append(l.culprits, s.Name)
		}
	}
}

// in returns the known culprits that are suspects in a pair.
func (l *leads) in(pair *swap.Pair) (set swap.Set) {
	l.mu.Lock()
	names := slices.Clone(l.culprits)
	l.mu.Unlock()
	for _, name := range names {
		set = set.Plus(swap.Of(pair.Find(name)...))
	}
	return set
}

// enter announces a search of env, which leave ends. If one that shares a suspect is
// under way, it waits for that one instead, and for no other: its answer may save this one.
func (l *leads) enter(ctx context.Context, env *swap.Suspect) (leave func(), err error) {
	mine := &openSearch{suspects: map[string]bool{}, ended: make(chan struct{})}
	for _, s := range env.Parts {
		for _, named := range append(slices.Clip(s.Parts), s) {
			mine.suspects[named.Name] = named.Name != ""
		}
	}
	l.mu.Lock()
	if i := slices.IndexFunc(l.searches, mine.overlaps); i >= 0 {
		ended := l.searches[i].ended
		l.mu.Unlock()
		select {
		case <-ended:
		case <-ctx.Done():
		}
		return func() {}, context.Cause(ctx)
	}
	l.searches = append(l.searches, mine)
	l.mu.Unlock()
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.searches = slices.DeleteFunc(l.searches, func(s *openSearch) bool { return s == mine })
		close(mine.ended)
	}), nil
}

func (s *openSearch) overlaps(other *openSearch) bool {
	for name, named := range s.suspects {
		if named && other.suspects[name] {
			return true
		}
	}
	return false
}
