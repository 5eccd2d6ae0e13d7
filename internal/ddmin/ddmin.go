// Package ddmin is Zeller and Hildebrandt's delta debugging: it shrinks a set to a
// part that still has some effect.
package ddmin

import "slices"

// Minimize returns a part of items that holds, and that stops holding if any one
// item is left out. All of items must hold, and none must not; neither is tested.
// A lone cause among n items takes at most 2·log2(n) + 1 tests.
//
// With finest above 0, it gives up rather than cut the set into more pieces than
// that. Then, and with an error from holds, it returns the least part known to hold.
func Minimize[T any](items []T, finest int, holds func([]T) (bool, error)) ([]T, error) {
	for pieces := 2; len(items) > 1; {
		pieces = min(pieces, len(items))
		smaller, next, err := shrink(items, pieces, holds)
		switch {
		case err != nil:
			return items, err
		case smaller != nil:
			items, pieces = smaller, next
		case pieces == len(items) || finest > 0 && 2*pieces > finest:
			return items, nil
		default:
			pieces *= 2
		}
	}
	return items, nil
}

// shrink tries each piece, and then all but each piece. It returns the first that
// holds, with the number of pieces to cut that into.
func shrink[T any](items []T, pieces int, holds func([]T) (bool, error)) ([]T, int, error) {
	// Rounding up makes the first half the larger, and it is the cheaper to reach.
	cut := func(i int) int { return (i*len(items) + pieces - 1) / pieces }
	for i := range pieces {
		piece := slices.Clip(items[cut(i):cut(i+1)])
		if ok, err := holds(piece); ok || err != nil {
			return piece, 2, err
		}
	}
	for i := 0; pieces > 2 && i < pieces; i++ {
		rest := slices.Concat(items[:cut(i)], items[cut(i+1):])
		if ok, err := holds(rest); ok || err != nil {
			return rest, pieces - 1, err
		}
	}
	return nil, 0, nil
}
