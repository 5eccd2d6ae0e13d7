// Package replay runs patches on a captured suite, offline, and records the results.
//
// [Plan] or [PlanAgain] fixes every input of a run, and [Execute] carries the plan
// out under a name. [Load] reads a run back, and [Tally] gives its score. [PlanRecord]
// and [PlanRollouts] plan runs whose patches an agent makes, with a live model or with none.
package replay

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"reprise/internal/trial"
	"reprise/manifests"
	"reprise/store"
)

// Prediction is a patch for one instance.
type Prediction struct {
	InstanceID string
	// Model is the name of what wrote the patch, if known.
	Model string
	Patch []byte
}

// Patches says which patch each instance gets. Make one with [Predictions], [Derived], [Gold] or [NoPatch].
type Patches struct {
	source      manifests.Source
	predictions []Prediction
	// every, if set, gives the patch of every instance.
	every func(*manifests.Instance) manifests.Digest
	// derived means that the source's name and an instance decide its patch.
	derived bool
}

// Predictions are patches for some instances. Of several for one id, the last wins.
func Predictions(source manifests.Source, predictions []Prediction) Patches {
	return Patches{source: source, predictions: predictions}
}

// Derived is [Predictions] for patches that a rule makes from each instance. A shard needs
// only its own, and shards agree on their patches if their sources have one name. So a changed rule needs a new name.
func Derived(source manifests.Source, predictions []Prediction) Patches {
	return Patches{source: source, predictions: predictions, derived: true}
}

// Gold is each instance's reference patch.
func Gold() Patches {
	return Patches{
		source: manifests.Source{Name: "gold"},
		every:  func(in *manifests.Instance) manifests.Digest { return in.Inputs[manifests.InputPatch] },
	}
}

// NoPatch runs the tests on each instance's untouched tree.
func NoPatch() Patches {
	return Patches{
		source: manifests.Source{Name: "no patch"},
		every:  func(*manifests.Instance) manifests.Digest { return manifests.NoPatch() },
	}
}

// Choices are what a plan may take other than the default or, for PlanAgain, the record.
type Choices struct {
	// IDs narrow the run, and its denominator, to these instances.
	IDs []string
	// Scope, for Plan, is a denominator that goes beyond the suite, which then needs only the instances
	// that will run. On one that it lacks, an empty patch is an empty_patch, and any other an infra_error.
	Scope []string
	// Grader replaces each instance's own.
	Grader string
	// Settings replace the defaults where they are not zero. Their Revision is not used.
	Settings manifests.Settings
	// Repeat is how many attempts each instance gets, each under the next seed. Zero means one, or as recorded.
	Repeat int
	// Shard, by its Index and Count, narrows the plan to one part, after IDs. A plan on a
	// suite or a run that is a shard is that shard anyway.
	Shard manifests.Shard
}

// Plan returns a run whose trials are all pending. suite is the digest of the
// suite's manifest. Plan stores the patches, and runs nothing.
func Plan(s *store.Store, suite manifests.Digest, patches Patches, c Choices) (*manifests.Run, error) {
	p, err := newPlanner(s, suite, c)
	if err != nil {
		return nil, err
	}
	if err := p.narrow(sortedSet(slices.Concat(p.suiteIDs(), c.Scope)), "the suite"); err != nil {
		return nil, err
	}
	p.run.Patches = patches.source
	p.notePatches(patches)
	digests, err := p.storePredictions(patches.predictions)
	if err != nil {
		return nil, err
	}
	for _, id := range p.run.Scope {
		in := p.suite.Find(id)
		patch, predicted := digests[id]
		if in != nil && patches.every != nil {
			patch = patches.every(in)
		}
		if in != nil && !patch.IsZero() {
			err = p.add(in, 1, manifests.Inputs{manifests.InputPatch: patch})
		} else if in == nil && len(c.Scope) > 0 && (predicted || patches.every != nil) {
			err = p.addBare(id, 1, patch)
		}
		if err != nil {
			return nil, err
		}
	}
	return p.finish()
}

// PlanAgain is Plan with the patches, graders and settings of a recorded run. If
// suite is not zero, its environments, recordings and tests replace the recorded ones.
//
// An imported run needs a suite. It gets that suite's graders and the default
// settings, and an instance whose patch it lacks counts without being run.
func PlanAgain(s *store.Store, recorded *manifests.Run, suite manifests.Digest, c Choices) (*manifests.Run, error) {
	p, err := newPlannerAgain(s, recorded, suite, c)
	if err != nil {
		return nil, err
	}
	trials := slices.DeleteFunc(recorded.Trials(), lacksPatch)
	// A summary says which patches were empty, and replaying just those would check nothing.
	hasText := func(t manifests.Trial) bool { return t.Inputs[manifests.InputPatch] != manifests.Sum(nil) }
	if recorded.Origin != "" && len(trials) < len(recorded.Trials()) && !slices.ContainsFunc(trials, hasText) {
		return nil, errors.New("nothing to run: the run was published without its patches")
	}
	for _, t := range trials {
		in := p.suite.Find(t.InstanceID)
		if !p.inScope(t.InstanceID) {
			continue
		} else if in == nil && isBare(t) && recorded.Origin == "" {
			if err := p.addBare(t.InstanceID, t.Attempt, t.Inputs[manifests.InputPatch]); err != nil {
				return nil, err
			}
			continue
		} else if in == nil {
			p.miss(t.InstanceID)
			continue
		}
		given := recordedInputs(t, in)
		p.carry(recorded, t, given)
		if err := p.add(in, t.Attempt, given); err != nil {
			return nil, err
		}
	}
	return p.finish()
}

// newPlannerAgain starts a plan with the scope and the provenance of a recorded run.
func newPlannerAgain(s *store.Store, recorded *manifests.Run, suite manifests.Digest, c Choices) (*planner, error) {
	if suite = cmp.Or(suite, recorded.Suite); suite.IsZero() {
		return nil, errors.New("the run was imported, so it needs a suite to run on")
	}
	p, err := newPlanner(s, suite, c)
	if err != nil {
		return nil, err
	}
	if recorded.Regraded != "" && !recorded.Shard.IsZero() { // its whole's terms no longer name its grader
		return nil, fmt.Errorf("the run is %s, graded again: replay %q with --grader instead", recorded.Shard, recorded.Regraded)
	}
	scope, denominator := recorded.Scope, recorded.Denominator
	if p.cut.ofRecorded, err = p.adopt("the run", recorded.Shard); err != nil {
		return nil, err
	} else if p.cut.recorded = recorded; p.cut.ofRecorded != nil {
		scope, denominator = p.cut.ofRecorded.IDs, p.cut.ofRecorded.Denominator
	}
	if err := p.narrow(scope, "the run"); err != nil {
		return nil, err
	}
	p.run.Patches, p.run.Models, p.run.ModelOf = recorded.Patches, recorded.Models, recorded.ModelOf
	p.run.Ignored = slices.Clone(recorded.Ignored)
	if recorded.Origin == "" && len(p.run.Scope) == len(scope) {
		p.run.Denominator = denominator
	}
	return p, nil
}

// recordedInputs are those that a trial keeps when it is run again, on whichever suite.
func recordedInputs(t manifests.Trial, in *manifests.Instance) manifests.Inputs {
	given := manifests.Inputs{
		manifests.InputPatch:    t.Inputs[manifests.InputPatch],
		manifests.InputGrader:   cmp.Or(t.Inputs[manifests.InputGrader], in.Inputs[manifests.InputGrader]),
		manifests.InputSettings: t.Inputs[manifests.InputSettings],
	}
	keepRecorded(t, given)
	return given
}

func lacksPatch(t manifests.Trial) bool { return t.Inputs[manifests.InputPatch].IsZero() }

const mostRepeats = 1000

// planner builds a run.
type planner struct {
	store   *store.Store
	choices Choices
	suite   manifests.Suite
	// graders has the one that was chosen, by the instance's own.
	graders map[manifests.Digest]manifests.Digest
	run     *manifests.Run
	// failed has the ids that the suite lists as not captured.
	failed map[string]bool
	// settings has those that were stored, by what was chosen and what was recorded.
	settings map[[2]manifests.Settings]manifests.Digest
	cut      cutter
}

func newPlanner(s *store.Store, suite manifests.Digest, c Choices) (*planner, error) {
	p := &planner{store: s, choices: c, graders: map[manifests.Digest]manifests.Digest{}, settings: map[[2]manifests.Settings]manifests.Digest{}, run: &manifests.Run{Suite: suite, Results: []manifests.Result{}}}
	err := s.Load(suite, &p.suite)
	p.failed = map[string]bool{}
	for _, f := range p.suite.Failures {
		p.failed[f.InstanceID] = true
	}
	if !p.suite.Commitment.IsZero() {
		return nil, errors.New("the suite is the public part of a holdout, and has no tests: only its keeper can grade a patch")
	} else if err = errors.Join(err, c.Shard.Check()); err == nil {
		p.cut.shard = c.Shard
		p.cut.suite, err = p.adopt("the suite", p.suite.Shard)
	}
	return p, err
}

// narrow sets the scope to the chosen ids, or to all.
func (p *planner) narrow(all []string, of string) error {
	p.run.Scope = all
	if len(p.choices.IDs) > 0 {
		p.run.Scope = sortedSet(p.choices.IDs)
	}
	for _, id := range p.run.Scope {
		if _, ok := slices.BinarySearch(all, id); !ok {
			return fmt.Errorf("%s has no instance %q", of, id)
		}
	}
	return nil
}

func (p *planner) inScope(id string) bool {
	_, ok := slices.BinarySearch(p.run.Scope, id)
	return ok
}

// storePredictions returns the digest of each patch that will run, by instance id.
func (p *planner) storePredictions(predictions []Prediction) (map[string]manifests.Digest, error) {
	b := p.store.NewBatch()
	defer b.Discard()
	digests, models := map[string]manifests.Digest{}, map[string]string{}
	for _, pred := range predictions {
		id := pred.InstanceID
		switch {
		case len(p.choices.IDs) > 0 && !p.inScope(id):
		case p.suite.Find(id) == nil && (len(p.choices.Scope) == 0 || !p.inScope(id)):
			p.miss(id)
		case len(pred.Patch) > manifests.MaxPatchSize:
			return nil, fmt.Errorf("the patch for %s has %d bytes, over the limit of %d", id, len(pred.Patch), manifests.MaxPatchSize)
		default:
			d, _, err := b.Put(bytes.NewReader(pred.Patch))
			if err != nil {
				return nil, err
			}
			digests[id], models[id] = d, pred.Model
		}
	}
	p.run.Models = slices.DeleteFunc(sortedSet(slices.Collect(maps.Values(models))), func(m string) bool { return m == "" })
	if len(sortedSet(slices.Collect(maps.Values(models)))) > 1 {
		p.run.ModelOf = models
	}
	return digests, b.Commit()
}

// miss notes a patch that has no instance, unless the suite lists that as not captured.
func (p *planner) miss(id string) {
	if !p.failed[id] {
		p.run.Ignored = append(p.run.Ignored, id)
	}
}

// settingsFor applies the choices and an instance's pin to the recorded settings, which may be zero.
func (p *planner) settingsFor(in *manifests.Instance, recorded manifests.Digest) (_ manifests.Digest, err error) {
	var base manifests.Settings
	if !recorded.IsZero() {
		if err := p.store.Load(recorded, &base); err != nil {
			return manifests.Digest{}, err
		}
	}
	key := [2]manifests.Settings{trial.Pinned(p.choices.Settings, base, in.Pin), base}
	if p.settings[key].IsZero() {
		p.settings[key], err = trial.SaveSettings(p.store, key[0], base)
	}
	return p.settings[key], err
}

// add plans a trial with the instance's inputs, but for those given, and its repeats. One that is given as zero is left out.
func (p *planner) add(in *manifests.Instance, attempt int, given manifests.Inputs) (err error) {
	inputs := maps.Clone(in.Inputs)
	for kind, d := range given {
		if inputs[kind] = d; d.IsZero() {
			delete(inputs, kind)
		}
	}
	if own := in.Inputs[manifests.InputGrader]; p.choices.Grader != "" {
		if p.graders[own].IsZero() {
			if p.graders[own], err = trial.ChooseGrader(p.store, p.choices.Grader, in); err != nil {
				return err
			}
		}
		inputs[manifests.InputGrader] = p.graders[own]
	}
	if inputs[manifests.InputSettings], err = p.settingsFor(in, given[manifests.InputSettings]); err != nil {
		return err
	}
	return p.repeat(in.ID, attempt, inputs)
}

func (p *planner) repeat(id string, attempt int, inputs manifests.Inputs) error {
	if p.choices.Repeat > mostRepeats {
		return fmt.Errorf("%d repeats are over the limit of %d", p.choices.Repeat, mostRepeats)
	} else if p.choices.Repeat > 0 && attempt > 1 {
		return nil // the first attempt has planned them all
	}
	for n := attempt; n <= max(attempt, p.choices.Repeat); n++ {
		p.run.Pending = append(p.run.Pending, manifests.Trial{InstanceID: id, Attempt: n, Inputs: inputs})
	}
	return nil
}

func (p *planner) finish() (*manifests.Run, error) {
	p.run.Ignored = sortedSet(p.run.Ignored)
	slices.SortFunc(p.run.Pending, compareTrials)
	sortRollouts(p.run.Rollouts)
	switch {
	case !p.cut.shard.IsZero() && (len(p.run.Pending) > 0 || p.cut.derived || p.cut.suite != nil || p.cut.ofRecorded != nil):
		return p.onlyShard()
	case len(p.run.Pending) > 0 || len(p.choices.Scope) > 0:
		return p.run, nil
	case len(p.run.Ignored) > 0:
		return nil, fmt.Errorf("nothing to run: no patch is for a captured instance; the first is for %.200q", p.run.Ignored[0])
	}
	return nil, errors.New("nothing to run: no captured instance that was asked for has a patch")
}

func sortedSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }
