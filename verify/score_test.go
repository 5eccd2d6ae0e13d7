package verify_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"reprise/manifests"
	"reprise/verify"
)

func TestTheScoreAddsUp(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 10))
	random := func() *manifests.Run {
		r := run()
		for i := range 12 {
			changed := [][]manifests.InputKind{nil, nil, {patch}, {environment}, {"?grader"}}[rng.IntN(5)]
			res := result(fmt.Sprintf("i%02d", i), append(manifests.Outcomes(), manifests.Resolved, manifests.Resolved, manifests.Resolved)[rng.IntN(12)], changed...)
			switch rng.IntN(8) {
			case 0:
				continue
			case 1:
				r.Pending = append(r.Pending, res.Trial)
			case 2:
			default:
				r.Results = append(r.Results, res)
			}
			r.Scope = append(r.Scope, res.InstanceID)
		}
		return r
	}
	seen := map[verify.Source]bool{}
	for range 300 {
		r, net := compare(t, random(), random()), 0
		for _, p := range r.Score.Parts {
			if net, seen[p.Source] = net+p.Net, seen[p.Source] || p.Net != 0; p.Net != p.Gained-p.Lost {
				t.Fatalf("got %+v", p)
			}
		}
		if net != r.Score.Change || net != r.B.Resolved-r.A.Resolved {
			t.Fatalf("from %d to %d: %+v", r.A.Resolved, r.B.Resolved, r.Score)
		}
	}
	if got := fmt.Sprint(seen); len(seen) != 6 || strings.Contains(got, "false") {
		t.Errorf("not every source was tried: %s", got)
	}
}

func TestChanceCountsOnlyPairsOfResults(t *testing.T) {
	a, b := run(), run()
	for i := range 9 {
		id := fmt.Sprint(i)
		b.Scope, b.Results = append(b.Scope, id), append(b.Results, result(id, manifests.Resolved, patch))
		if i < 5 {
			a.Scope, a.Results = append(a.Scope, id), append(a.Results, result(id, manifests.Unresolved))
		}
	}
	if s := compare(t, a, b).Score; s.Change != 9 || !strings.HasPrefix(s.Chance(), "the gap could be chance: 5 gained and 0 lost") {
		t.Errorf("got %+v: %s", s, s.Chance())
	}
	for _, id := range b.Scope[5:] {
		a.Scope, a.Results = append(a.Scope, id), append(a.Results, result(id, manifests.EmptyPatch))
	}
	if got := compare(t, a, b).Score.Chance(); got != "the gap is unlikely to be chance: 9 gained and 0 lost, exact McNemar p = 0.0039" {
		t.Error(got)
	}
}
