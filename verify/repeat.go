package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"reprise/internal/drift"
	"reprise/internal/stats"
	"reprise/internal/swap"
	"reprise/internal/trial"
	"reprise/manifests"
)

const (
	// firstRepeats of each side come before any search. Confirmation catches what they miss.
	firstRepeats = 3
	// mostRepeats is how often a side must go against its record to be called steady in that.
	// A test that passes half the time does so once in 30,000 inquiries.
	mostRepeats = 15
)

// repeated is one side's record, and its replays.
type repeated struct {
	name   string
	record entry
	*series
}

func (r repeated) reproduced() bool { return r.always(r.record.resolved()) }

// repeat replays each side at least n times, and settles the finding unless both give their records.
func (q *inquiry) repeat(ctx context.Context, n int) (settled bool, err error) {
	q.enter("repeating", &q.f.Replays.Repeat)
	a, b := repeated{name: "A", record: q.f.a}, repeated{name: "B", record: q.f.b}
	if a.series, err = q.series(ctx, swap.Set{}); err != nil {
		return false, err
	}
	if b.series, err = q.series(ctx, q.pair.All()); err != nil {
		return false, err
	}
	most := mostRepeats
	if a.title, b.title = "A", "B"; a.series == b.series {
		a.title, most = "A and B", 2*mostRepeats
	}
	sides := []repeated{a, b}
	for _, side := range sides {
		if err := q.repeatSide(ctx, side, n, func() int {
			if side.reproduced() || a.mixed() {
				return 0
			}
			return most
		}); err != nil {
			return false, err
		}
	}
	if a.reproduced() && b.reproduced() {
		return false, nil
	}
	if !a.mixed() && !b.mixed() {
		q.doubtRecords(sides)
		return true, nil
	}
	q.callFlaky(a, b)
	if !slices.Contains(q.inputsOf(q.pair.All()), manifests.InputPatch) {
		return true, nil
	}
	// A changed patch may have brought the flakiness, or made it worse.
	if err := cmp.Or(q.extend(ctx, a.series, most), q.extend(ctx, b.series, most)); err != nil {
		return true, err
	}
	q.callFlaky(a, b)
	x, y := a.experiment(), b.experiment()
	if q.f.Change == Gained {
		x, y = y, x
	}
	if a.mixed() && b.mixed() && stats.Fisher(x.Resolved, x.Replays, y.Resolved, y.Replays) >= significance {
		q.f.Suspects = nil
	}
	return true, nil
}

// repeatSide replays a side a few times at once, until it disagrees with itself, or
// has at least n replays and as many as limit then asks for.
func (q *inquiry) repeatSide(ctx context.Context, side repeated, n int, limit func() int) error {
	for !side.mixed() && len(side.results) < max(n, limit()) {
		if err := q.extend(ctx, side.series, min(len(side.results)+firstRepeats, max(n, limit()))); err != nil {
			return err
		}
	}
	return nil
}

func counts(sides ...repeated) string {
	var all []string
	for _, side := range sides {
		x := side.experiment()
		all = append(all, fmt.Sprintf("%s resolved %d of %d fresh replays", x.Inputs, x.Resolved, x.Replays))
	}
	return strings.Join(slices.Compact(all), ", and ")
}

// metLimit reports whether a result may say more of the host than of its inputs.
func metLimit(res *manifests.Result) bool {
	return res.Outcome == manifests.InfraError || trial.MetLimit(res)
}

func (q *inquiry) callFlaky(a, b repeated) {
	q.f.conclude(Flaky, counts(a, b))
	failed := func(res *manifests.Result) bool { return res.Outcome != manifests.Resolved && !metLimit(res) }
	if !slices.ContainsFunc([]repeated{a, b}, func(side repeated) bool { return side.mixed() && slices.ContainsFunc(side.results, failed) }) {
		q.f.conclude(Infrastructure, counts(a, b)+"; where a side disagreed with itself, it went over a limit")
	}
	q.f.Suspects = q.wholeInputs()
}

// doubtRecords settles a finding in which some side steadily goes against its record.
func (q *inquiry) doubtRecords(sides []repeated) {
	before := *q.f
	doubted := slices.DeleteFunc(slices.Clone(sides), repeated.reproduced)
	side := doubted[0]
	if side.record.Outcome != manifests.InfraError || len(doubted) > 1 {
		q.f.Flags = append(q.f.Flags, NotReproduced)
	}
	if len(doubted) == 1 && metLimit(side.record.Result) {
		q.f.conclude(Infrastructure, fmt.Sprintf("%s's %s did not happen again: %s", side.name, side.record.Outcome, counts(sides...)))
		return
	}
	q.f.conclude(Undetermined, fmt.Sprintf("%s was recorded as %s, but %s, so the record may be false, or depend on its host",
		side.name, side.record.Outcome, counts(sides...)))
	for _, side := range doubted {
		for _, kind := range side.record.Inputs.Unknown() {
			q.f.Suspects = append(q.f.Suspects, q.f.inputChange(kind))
		}
		q.f.Suspects = append(q.f.Suspects, differences(drift.Hosts(side.record.Observation.Host, side.results[0].Observation.Host))...)
	}
	if len(q.f.Suspects) > 0 && q.f.Suspects[0].Kind == drift.Unknown && before.Cause != Undetermined {
		q.f.Evidence += fmt.Sprintf("; the records alone point to %s: %s", before.Cause, before.Evidence)
	}
	// B's patch is cleared only if it went against its record in the very conditions of that.
	if sides[1].reproduced() || len(q.f.Suspects) > 0 {
		q.suspectPatch()
	}
}

// suspectPatch keeps a changed patch among the suspects.
func (q *inquiry) suspectPatch() {
	if slices.Contains(q.f.Inputs, manifests.InputPatch) && !q.f.BlamesPatch() {
		q.f.Suspects = append(q.f.Suspects, q.f.wholeInput(manifests.InputPatch))
	}
}

func (q *inquiry) wholeInputs() []Difference {
	var all []Difference
	for _, input := range q.pair.Inputs {
		all = append(all, q.f.inputChange(input.Input))
	}
	return all
}
