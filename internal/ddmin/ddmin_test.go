package ddmin

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

func needs(tests *int, causes ...int) func([]int) (bool, error) {
	return func(part []int) (bool, error) {
		*tests++
		return !slices.ContainsFunc(causes, func(c int) bool { return !slices.Contains(part, c) }), nil
	}
}

func TestALoneCauseTakesTwoTestsForEachHalving(t *testing.T) {
	for n := 1; n <= 200; n++ {
		for cause := range n {
			tests := 0
			got, _ := Minimize(upTo(n), 0, needs(&tests, cause))
			if !slices.Equal(got, []int{cause}) || float64(tests) > 2*math.Log2(float64(n))+1 {
				t.Fatalf("item %d of %d: got %v in %d tests", cause, n, got, tests)
			}
		}
	}
}

func TestCausesThatActTogetherAreAllKept(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		n := 4 + rng.IntN(60)
		causes := slices.Sorted(slices.Values(rng.Perm(n)[:2+rng.IntN(3)]))
		if got, _ := Minimize(upTo(n), 0, needs(new(int), causes...)); !slices.Equal(got, causes) {
			t.Fatalf("of %d items: got %v, want %v", n, got, causes)
		}
	}
}

func TestItGivesUpAtTheFinestCut(t *testing.T) {
	tests := 0
	got, _ := Minimize(upTo(1000), 8, needs(&tests, upTo(1000)...))
	if len(got) != 1000 || tests != 2+2*4+2*8 {
		t.Errorf("got %d items in %d tests", len(got), tests)
	}
}

func TestAnErrorKeepsWhatWasLearnt(t *testing.T) {
	spent, tests := errors.New("spent"), 0
	got, err := Minimize(upTo(16), 0, func(part []int) (bool, error) {
		if tests == 2 {
			return false, spent
		}
		return needs(&tests, 9)(part)
	})
	if !errors.Is(err, spent) || !slices.Equal(got, upTo(16)[8:]) {
		t.Errorf("got %v and %v", got, err)
	}
}
