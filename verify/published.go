package verify

import (
	"fmt"
	"slices"

	"reprise/manifests"
)

// Published says how an imported run's verdicts fared when its patches were replayed.
type Published struct {
	// Holds is true if each claim was confirmed, and the replays resolved nothing more.
	// It is false if some verdict differed, and nil if none did and some claims were not checked.
	Holds *bool `json:"holds"`
	// Claimed counts what the imported run resolved. The next three add up to it.
	Claimed   int `json:"claimed"`
	Confirmed int `json:"confirmed"`
	Refuted   int `json:"refuted"`
	Unchecked int `json:"unchecked"`
	// Unclaimed counts the patches that resolve here, and did not in the imported run.
	Unclaimed int `json:"unclaimed"`
}

func (p *Published) String() string {
	counts := fmt.Sprintf("of %d published as resolved, %d did resolve here", p.Claimed, p.Confirmed)
	for _, more := range []struct {
		n    int
		text string
	}{{p.Refuted, ", %d did not"}, {p.Unchecked, ", %d could not be checked"}, {p.Unclaimed, "; %d more resolved here"}} {
		if more.n > 0 {
			counts += fmt.Sprintf(more.text, more.n)
		}
	}
	switch {
	case p.Holds == nil:
		return "the published score holds as far as it was replayed: " + counts
	case *p.Holds:
		return "the published score holds: " + counts
	}
	return "the published score does not hold: " + counts
}

func (c *comparison) published() *Published {
	if c.a.imported() == c.b.imported() {
		return nil
	}
	p, replayed := new(Published), false
	for i := range c.findings {
		f := &c.findings[i]
		theirs, ours, label := f.a, f.b, c.b.label(f.InstanceID).Status
		if c.b.imported() {
			theirs, ours, label = ours, theirs, c.a.label(f.InstanceID).Status
		}
		checked := f.Compared() && ours.Outcome != manifests.InfraError && !slices.Contains(f.Inputs, manifests.InputPatch)
		replayed = replayed || checked
		// An instance that does not work here, or that flips by itself, contradicts nobody.
		if f.Change != Same && (label != "" && label != manifests.Valid || f.Cause == Flaky) {
			checked = false
		}
		switch {
		case !theirs.resolved() && checked && ours.resolved():
			p.Unclaimed++
		case !theirs.resolved():
		case !checked:
			p.Unchecked++
		case ours.resolved():
			p.Confirmed++
		default:
			p.Refuted++
		}
	}
	if !replayed {
		return nil
	}
	p.Claimed = p.Confirmed + p.Refuted + p.Unchecked
	if agree := p.Refuted+p.Unclaimed == 0; !agree || p.Unchecked == 0 {
		p.Holds = &agree
	}
	return p
}
