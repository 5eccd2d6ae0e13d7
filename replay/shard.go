package replay

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"reprise/internal/shard"
	"reprise/internal/trial"
	"reprise/manifests"
)

// cutter turns a plan for all the instances into that of one shard. A plan that is built on a
// shard, of a suite or of a recorded run, is that same shard: it has no other instances to run.
type cutter struct {
	shard manifests.Shard
	terms shard.Terms
	// suite is the whole of the suite, if that is a shard.
	suite *manifests.Whole
	// recorded is the run that is planned again, if any, and ofRecorded its whole, if it is a shard.
	recorded   *manifests.Run
	ofRecorded *manifests.Whole
	// derived means that each instance of the suite has a patch, though the plan may have only this shard's.
	derived bool
}

// adopt makes the plan the shard that its suite or recorded run is, and returns the whole of that.
func (p *planner) adopt(what string, part manifests.Shard) (*manifests.Whole, error) {
	if part.IsZero() {
		return nil, nil
	} else if !p.cut.shard.IsZero() && p.cut.shard.String() != part.String() {
		return nil, fmt.Errorf("%s is %s, so it cannot give %s: merge its shards first", what, part, p.cut.shard)
	}
	p.cut.shard = part
	return shard.WholeOf(p.store, part)
}

// suiteIDs are those of the suite or, if it is a shard, of its whole.
func (p *planner) suiteIDs() []string {
	if p.cut.suite != nil {
		return p.cut.suite.IDs
	}
	return p.suite.IDs()
}

// notePatches makes a term of all the patches in scope, whichever shard runs them.
func (p *planner) notePatches(patches Patches) {
	if p.cut.shard.IsZero() {
		return
	} else if patches.every != nil || patches.derived {
		p.cut.terms.Set("the patches", patches.source.Name)
		p.cut.derived = patches.derived
		return
	}
	last := map[string][]byte{}
	for _, pred := range patches.predictions {
		if p.inScope(pred.InstanceID) {
			last[pred.InstanceID] = pred.Patch
		}
	}
	p.cut.terms.Set("the patches", "predictions")
	for _, id := range slices.Sorted(maps.Keys(last)) {
		p.cut.terms.Add("the predictions", id, manifests.Sum(last[id]))
	}
}

// onlyShard returns the part of the finished plan that is this shard's.
func (p *planner) onlyShard() (_ *manifests.Run, err error) {
	c, whole := &p.cut, manifests.Whole{IDs: p.run.Scope, Denominator: p.run.Denominator}
	mine, err := p.share()
	if err != nil {
		return nil, err
	}
	c.terms.SetAll("", trial.Terms(p.choices.Settings, c.recorded != nil && c.recorded.Origin == ""))
	c.terms.Set("--grader", p.choices.Grader)
	if p.choices.Repeat > 1 || p.choices.Repeat == 1 && c.recorded != nil {
		c.terms.Set("--repeat", fmt.Sprint(p.choices.Repeat))
	}
	p.noteSuite()
	p.noteRecorded()
	run := p.run.Only(mine)
	if c.suite != nil {
		run.Ignored = slices.DeleteFunc(run.Ignored, func(id string) bool { return among(c.suite.IDs, id) }) // another shard has those
		run.Uncaptured = slices.DeleteFunc(slices.Clone(run.Scope), func(id string) bool { return !p.failed[id] })
		whole.SameEnvironment = c.suite.SameEnvironment
	}
	run.Denominator = fmt.Sprintf("%s, with %d of %d instances", c.shard, len(mine), len(whole.IDs))
	run.Shard, err = c.terms.Mark(p.store, c.shard, whole)
	return run, err
}

// share returns the ids that are this shard's to count.
func (p *planner) share() ([]string, error) {
	c, own := &p.cut, p.suite.IDs()
	switch {
	case c.ofRecorded != nil:
		mine, _ := partition(p.run.Scope, c.recorded.Scope)
		for _, id := range mine {
			if c.suite != nil && among(c.suite.IDs, id) && !among(own, id) {
				return nil, fmt.Errorf("the run has %s in this shard, and the suite has it in another: merge the suite's shards first", id)
			}
		}
		return mine, nil
	case c.suite != nil:
		mine, _ := partition(p.run.Scope, own)
		_, nowhere := partition(p.run.Scope, c.suite.IDs)
		return slices.Concat(mine, c.shard.Of(nowhere)), nil
	}
	// The instances that have a patch are dealt apart, so that the work is even.
	var planned []string
	for _, t := range p.run.Pending {
		planned = append(planned, t.InstanceID)
	}
	if c.derived {
		planned = slices.DeleteFunc(own, func(id string) bool { return p.suite.Find(id) == nil })
	}
	busy, idle := partition(p.run.Scope, planned)
	return slices.Concat(c.shard.Of(busy), c.shard.Of(idle)), nil
}

func (p *planner) noteSuite() {
	const prefix = "the suite's "
	switch c := &p.cut; {
	case c.ofRecorded != nil && c.recorded.Suite == p.run.Suite:
		// The run's terms cover it, and an export may have narrowed it to this shard.
	case c.suite != nil:
		c.terms.Inherit(prefix, c.suite)
	default:
		for _, id := range p.run.Scope {
			if in := p.suite.Find(id); in != nil {
				c.terms.AddInputs(prefix, manifests.Trial{InstanceID: id, Inputs: in.Inputs})
				c.terms.Add(prefix+"dates and levels", id, in.Pin)
				c.terms.Add(prefix+"statements", id, in.Statement)
			}
		}
	}
}

func (p *planner) noteRecorded() {
	const prefix = "the run's "
	c := &p.cut
	if c.ofRecorded != nil {
		c.terms.Inherit(prefix, c.ofRecorded)
	} else if c.recorded != nil {
		run := c.recorded.Only(p.run.Scope)
		for _, t := range slices.SortedFunc(slices.Values(run.Trials()), compareTrials) {
			c.terms.AddInputs(prefix, t)
		}
		for _, ref := range run.Rollouts {
			c.terms.Add(prefix+"rollouts", ref.InstanceID, ref.Attempt, cmp.Or(ref.Replays, ref.Rollout).String())
		}
	}
}

func among(sorted []string, id string) bool {
	_, found := slices.BinarySearch(sorted, id)
	return found
}

func partition(ids, sorted []string) (in, out []string) {
	for _, id := range ids {
		if among(sorted, id) {
			in = append(in, id)
		} else {
			out = append(out, id)
		}
	}
	return in, out
}
