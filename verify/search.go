package verify

import (
	"context"
	"slices"

	"reprise/internal/ddmin"
	"reprise/internal/swap"
	"reprise/manifests"
)

const (
	// Below a package, a search cuts a folder into at most finestCut pieces, and names
	// the folder if more than mostFiles of what it holds are needed.
	finestCut = 16
	mostFiles = 8
)

// cause is a least set that is enough to give B's verdict. Its members are sets that move as one.
type cause struct {
	members []swap.Set
	// needed marks the members without which the tests did not run.
	needed []bool
}

func (c cause) set() swap.Set { return union(c.members) }

func union(sets []swap.Set) (all swap.Set) {
	for _, s := range sets {
		all = all.Plus(s)
	}
	return all
}

// search finds causes until what is left of B gives A's verdict, and returns that.
func (q *inquiry) search(ctx context.Context) (swap.Set, error) {
	rest, left := q.pair.All(), flips
	for left == flips {
		q.lead = rest
		c, err := q.isolate(ctx, rest)
		if err != nil {
			return rest, err
		}
		q.found, q.lead, rest = append(q.found, c), swap.Set{}, rest.Minus(c.set())
		if left, err = q.effect(ctx, rest); err != nil {
			return rest, err
		}
	}
	var dependents []swap.Set
	if left == broken { // something in B cannot run without a culprit, so it must go back too
		var err error
		dependents, err = q.narrow(rest, nil, func(set swap.Set) (bool, error) { return q.has(ctx, rest.Minus(set), keeps) })
		if err != nil {
			return rest, err
		}
	}
	return q.prune(ctx, union(dependents))
}

// isolate finds one cause in a set that flips the verdict.
func (q *inquiry) isolate(ctx context.Context, set swap.Set) (c cause, err error) {
	flipped := func(part swap.Set) (bool, error) {
		ok, err := q.has(ctx, part, flips)
		if ok {
			q.lead = part
		}
		return ok, err
	}
	leave := func() {}
	defer func() { leave() }()
	c.members, err = q.narrow(set, func(set swap.Set, env *swap.Suspect) (swap.Set, error) {
		if leave, err = q.leads.enter(ctx, env); err != nil {
			return set, err
		}
		known := q.leads.in(q.pair).Within(set)
		if known.Empty() {
			return set, nil
		}
		smaller := set.Minus(swap.Of(env)).Plus(known)
		if ok, err := flipped(smaller); !ok {
			return set, err
		}
		leave()
		return smaller, nil
	}, flipped)
	if err != nil {
		return c, err
	}
	c.needed = make([]bool, len(c.members))
	// In a gain, a mix that cannot run is one more failure, so every member is a culprit.
	for i := 0; q.f.Change == Lost && i < len(c.members); i++ {
		if c.needed[i], err = q.has(ctx, c.set().Minus(c.members[i]), broken); err != nil {
			return c, err
		}
	}
	if !slices.Contains(c.needed, false) { // they can only move together
		clear(c.needed)
	}
	q.leads.add(q.pair.Cover(c.set()))
	return c, nil
}

// narrow shrinks a set that holds: to inputs, then to packages, then to files. It
// calls shortcut, if that is not nil, before it goes into the environment.
func (q *inquiry) narrow(set swap.Set, shortcut func(swap.Set, *swap.Suspect) (swap.Set, error), holds func(swap.Set) (bool, error)) ([]swap.Set, error) {
	within := func(suspects []*swap.Suspect) []*swap.Suspect {
		return slices.DeleteFunc(slices.Clone(suspects), func(s *swap.Suspect) bool { return swap.Of(s).Within(set).Empty() })
	}
	test := func(part []*swap.Suspect) (bool, error) { return holds(swap.Of(part...).Within(set)) }
	suspects, err := leastInputs(within(q.pair.Inputs), test)
	if env := slices.IndexFunc(suspects, divisible); err == nil && env >= 0 && shortcut != nil {
		set, err = shortcut(swap.Of(suspects...).Within(set), suspects[env])
	}
	for finest := 0; err == nil && slices.ContainsFunc(suspects, divisible); finest = finestCut {
		var finer []*swap.Suspect
		for _, s := range suspects {
			if divisible(s) {
				finer = append(finer, within(s.Parts)...)
			} else {
				finer = append(finer, s)
			}
		}
		if finer, err = ddmin.Minimize(finer, finest, test); finest > 0 && len(finer) > max(mostFiles, len(suspects)) {
			break
		}
		suspects = finer
	}
	members := make([]swap.Set, len(suspects))
	for i, s := range suspects {
		members[i] = swap.Of(s).Within(set)
	}
	return members, err
}

func divisible(s *swap.Suspect) bool { return len(s.Parts) > 0 }

// leastInputs tries each input alone before any two, and the patch first of all, so
// that drift cannot hide a regression.
func leastInputs(inputs []*swap.Suspect, holds func([]*swap.Suspect) (bool, error)) ([]*swap.Suspect, error) {
	for i := 0; len(inputs) > 1 && i < len(inputs); i++ {
		if ok, err := holds(inputs[i : i+1]); ok || err != nil {
			return inputs[i : i+1], err
		}
	}
	return ddmin.Minimize(inputs, 0, holds)
}

// prune drops each cause that B can keep and still give A's verdict. Such a one
// only fails beside A's other inputs. It never drops the patch. It returns what is left of B.
func (q *inquiry) prune(ctx context.Context, dependents swap.Set) (swap.Set, error) {
	base, candidates := q.pair.All(), []swap.Set{}
	for _, c := range q.found {
		if slices.Equal(q.inputsOf(c.set()), []manifests.InputKind{manifests.InputPatch}) {
			base = base.Minus(c.set())
		} else {
			candidates = append(candidates, c.set())
		}
	}
	if !dependents.Empty() {
		candidates = append(candidates, dependents)
	}
	rest := base.Minus(union(candidates))
	if len(q.found) < 2 {
		return rest, nil
	}
	kept, err := ddmin.Minimize(candidates, 0, func(part []swap.Set) (bool, error) { return q.has(ctx, base.Minus(union(part)), keeps) })
	least := base.Minus(union(kept))
	causes := slices.DeleteFunc(slices.Clone(q.found), func(c cause) bool { return !c.set().Within(least).Empty() })
	if err != nil || len(causes) == 0 {
		return rest, err
	}
	q.found = causes
	return least, nil
}

func (q *inquiry) inputsOf(set swap.Set) (kinds []manifests.InputKind) {
	for _, input := range q.pair.Inputs {
		if !swap.Of(input).Within(set).Empty() {
			kinds = append(kinds, input.Input)
		}
	}
	return kinds
}
