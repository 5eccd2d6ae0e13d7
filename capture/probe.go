package capture

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"reprise/internal/trial"
	"reprise/manifests"
)

// prober finds out what an instance depends on. It changes the instance's pin as it learns.
type prober struct {
	*capturer
	in *manifests.Instance
	v  manifests.Validation
	// gold is validation's first control, and unsteady are the tests that move by seed or chance.
	gold     control
	unsteady []string
	found    []manifests.Dependency
}

// examine validates an instance, at a lower level if it needs that, and probes it if that was asked for.
func (c *capturer) examine(ctx context.Context, in *manifests.Instance) (manifests.Validation, error) {
	p := &prober{capturer: c, in: in}
	steps := []func(context.Context) error{p.validate, p.stepDown}
	if c.opts.Probe {
		steps = append(steps, p.rescue, p.seeds, p.cpus, p.dates, p.levels)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil || p.v.Status == manifests.Unvalidated {
			return p.v, err
		}
	}
	p.v.Probed, p.v.Depends = c.opts.Probe, p.found
	return p.v, nil
}

func (p *prober) validate(ctx context.Context) (err error) {
	if p.v, err = p.label(ctx, p.in); err != nil || len(p.v.Results) == 0 {
		return err
	}
	p.gold, err = p.loadControl(p.v.Results[0])
	return err
}

// usual are the settings that the instance gets with its pin as it is.
func (p *prober) usual() manifests.Settings {
	return trial.Pinned(p.opts.Settings, manifests.Settings{}, p.in.Pin)
}

func (p *prober) at(level manifests.Level, date string) manifests.Settings {
	settings := p.usual()
	if settings.Level, settings.Date = level, ""; level.Compare(manifests.Dated) >= 0 {
		settings.Date = date
	}
	return settings
}

// try runs a control. An infra_error would pass for a difference, so it is an error.
func (p *prober) try(ctx context.Context, what string, settings manifests.Settings, gold bool, attempt int) (control, error) {
	p.report(Event{InstanceID: p.in.ID, Stage: "probing: " + what})
	got, _, err := p.runControl(ctx, p.in, settings, gold, attempt)
	if err == nil && got.Outcome == manifests.InfraError {
		err = fmt.Errorf("probing %s ended in %s", what, got)
	}
	return got, err
}

// differs returns gold's result under other settings if, twice over, that is not what validation saw.
func (p *prober) differs(ctx context.Context, what string, settings manifests.Settings) (*control, error) {
	var got control
	for range 2 {
		var err error
		if got, err = p.try(ctx, what, settings, true, 1); err != nil {
			return nil, err
		}
		if len(p.moved(got)) == 0 && (got.Outcome == p.gold.Outcome || len(movedTests(p.gold, got)) > 0) {
			return nil, nil
		}
	}
	return &got, nil
}

// moved lists the steady tests whose status is not what it was in validation.
func (p *prober) moved(got control) []string {
	return slices.DeleteFunc(movedTests(p.gold, got), func(id string) bool { return slices.Contains(p.unsteady, id) })
}

func (p *prober) note(on string, got control, condition string) {
	p.found = append(p.found, manifests.Dependency{On: on, Tests: p.moved(got), Detail: fmt.Sprintf("gold gave %s %s", got.Outcome, condition)})
}

// stepDown looks for a level at which an instance works, if it did not at its own. Validation
// gave the same under two seeds, and two more must agree: at isolated, luck could pass for a cure.
func (p *prober) stepDown(ctx context.Context) error {
	before, own := *p, p.usual().Level
	if p.v.Status != manifests.GoldFails && p.v.Status != manifests.PassesUnpatched {
		return nil
	}
	gold := p.v.Status == manifests.GoldFails
	for _, level := range slices.Backward(manifests.Levels()[:slices.Index(manifests.Levels(), own)]) {
		if got, err := p.try(ctx, "level "+string(level), p.at(level, p.in.Pin.Date), gold, 1); err != nil {
			return err
		} else if (got.Outcome == manifests.Resolved) != gold {
			continue
		}
		if steady, err := p.steadyFault(ctx, gold); err != nil || !steady {
			return err
		}
		pin := p.in.Pin
		p.in.Pin.Lowest, p.in.Pin.Highest = "", level
		if err := p.validate(ctx); err != nil {
			return err
		} else if p.v.Status != manifests.Valid {
			p.in.Pin, p.v, p.gold = pin, before.v, before.gold
			continue
		}
		p.found = append(p.found, manifests.Dependency{On: "level", Tests: movedTests(p.gold, before.gold), Detail: fmt.Sprintf("it is %s at %s", before.v.Status, own)})
		return nil
	}
	return nil
}

// steadyFault repeats the control that went wrong under two more seeds. If it comes right, the instance is flaky.
func (p *prober) steadyFault(ctx context.Context, gold bool) (bool, error) {
	name, first := "gold", p.gold
	var err error
	if !gold {
		name = "no patch"
		first, err = p.loadControl(p.v.Results[1])
	}
	for attempt := 3; attempt <= 4 && err == nil; attempt++ {
		var got control
		if got, err = p.try(ctx, "another seed", p.usual(), gold, attempt); err == nil && !got.agrees(first) {
			p.v.Status, p.v.Reason, p.v.Tests = flaky(name, first, got)
			return false, nil
		}
	}
	return err == nil, err
}

// seeds tries gold under four seeds after validation's two. If a result differs, it tries that seed again.
func (p *prober) seeds(ctx context.Context) error {
	first := 3
	if p.v.Status == manifests.Flaky {
		first = 2
	}
	for attempt := first; attempt <= 6; attempt++ {
		got, err := p.try(ctx, "another seed", p.usual(), true, attempt)
		if err != nil {
			return err
		} else if got.agrees(p.gold) {
			continue
		}
		on, err := p.seedOrChance(ctx, got)
		if err != nil {
			return err
		}
		p.note(on, got, fmt.Sprintf("in attempt %d", attempt))
		p.v.Status, p.v.Reason, p.v.Tests = flaky("gold", p.gold, got)
		p.unsteady = p.v.Tests
		break
	}
	return nil
}

// seedOrChance says "seed" if each of two results that differ comes again, twice, under its own seed.
func (p *prober) seedOrChance(ctx context.Context, other control) (string, error) {
	for _, want := range []control{other, p.gold, other, p.gold} {
		got, err := p.try(ctx, "the same seed", p.usual(), true, want.Attempt)
		if err != nil || !got.agrees(want) || p.usual().Level == manifests.Isolated {
			return "chance", err
		}
	}
	return "seed", nil
}

func (p *prober) cpus(ctx context.Context) error {
	for _, n := range trial.OtherCPUs(p.usual().CPUs) {
		settings := p.usual()
		settings.CPUs = n
		if got, err := p.differs(ctx, fmt.Sprintf("--cpus %d", n), settings); err != nil {
			return err
		} else if got != nil {
			p.note("cpus", *got, fmt.Sprintf("with --cpus %d", n))
		}
	}
	return nil
}

func (p *prober) canDate() bool {
	return trial.CanTrace() == nil && cmp.Or(p.in.Pin.Highest, manifests.Logical).Compare(manifests.Dated) >= 0
}

// rescue looks for a date at which gold resolves, if it does not.
func (p *prober) rescue(ctx context.Context) error {
	if p.v.Status != manifests.GoldFails || p.gold.Statuses.IsZero() || !p.canDate() || p.opts.Settings.Date != "" {
		return nil
	}
	before, pin := *p, p.in.Pin
	date, err := p.findDate(ctx)
	if date == "" || err != nil {
		return err
	}
	if err := p.pinDate(ctx, date); err != nil {
		return err
	}
	if p.v.Status == manifests.GoldFails || p.v.Status == manifests.Flaky { // it passed by luck
		p.in.Pin, p.v, p.gold = pin, before.v, before.gold
		return nil
	}
	p.note("date", before.gold, "before it was pinned")
	return nil
}

func (p *prober) pinDate(ctx context.Context, date string) error {
	p.in.Pin.Date, p.in.Pin.Lowest = date, manifests.Dated
	unsteady := p.v
	if err := p.validate(ctx); err != nil || unsteady.Status != manifests.Flaky {
		return err
	}
	p.v.Status, p.v.Reason, p.v.Tests = unsteady.Status, unsteady.Reason, unsteady.Tests
	return nil
}

// yearsBack is how far before its image an instance's code is looked for.
const yearsBack = 15

// findDate returns the first at which gold resolves: of the instance's own, its row's, and the
// middle of each year, nearest first. Today's date only bounds those, so it is never pinned.
func (p *prober) findDate(ctx context.Context) (string, error) {
	var statement manifests.Statement
	if err := p.store.Load(p.in.Statement, &statement); err != nil {
		return "", err
	}
	own, _ := time.Parse(time.RFC3339, p.in.Pin.Date)
	dates := []string{p.in.Pin.Date, rowDate(&statement)}
	for distance := 0; distance <= max(yearsBack, time.Now().Year()+1-own.Year()); distance++ {
		for _, year := range []int{own.Year() - distance, own.Year() + distance} {
			if year >= own.Year()-yearsBack && year <= max(own.Year(), time.Now().Year())+1 {
				dates = append(dates, dateOf(time.Date(year, time.July, 1, 12, 0, 0, 0, time.UTC)))
			}
		}
	}
	for _, date := range slices.Compact(dates) {
		if date == "" {
			continue
		}
		if got, err := p.try(ctx, date, p.at(manifests.Dated, date), true, 1); err != nil || got.Outcome == manifests.Resolved {
			return date, err
		}
	}
	return "", nil
}

// dates tries the instance's own date, and a year and twenty years after today's or that.
func (p *prober) dates(ctx context.Context) error {
	if p.gold.Outcome != manifests.Resolved || p.in.Pin.Lowest != "" || !p.canDate() {
		return nil
	}
	own, _ := time.Parse(time.RFC3339, p.in.Pin.Date)
	later := func(years int) string {
		return dateOf(time.Date(max(own.Year(), time.Now().Year())+years, time.July, 1, 12, 0, 0, 0, time.UTC))
	}
	for _, date := range []string{p.in.Pin.Date, later(1), later(20)} {
		if date == "" {
			continue
		}
		got, err := p.differs(ctx, date, p.at(manifests.Dated, date))
		if err != nil {
			return err
		} else if got == nil {
			continue
		}
		// If today's date does no better, it is the level, and levels will say so.
		if today, err := p.differs(ctx, "today's date", p.at(manifests.Dated, dateOf(time.Now()))); err != nil || today != nil && date == p.in.Pin.Date {
			return err
		}
		p.note("date", *got, "on "+date)
		if date, err = p.findDate(ctx); date == "" || err != nil {
			return err
		}
		return p.pinDate(ctx, date)
	}
	return nil
}

// levels pins the instance below the first level that changes a verdict of the lowest one that it can have.
func (p *prober) levels(ctx context.Context) error {
	if p.in.Pin.Highest != "" || p.v.Status == manifests.Flaky || trial.CanTrace() != nil {
		return nil
	}
	all := manifests.Levels()
	all = all[max(slices.Index(all, p.in.Pin.Lowest), 0):]
	var lowest [2]control
	for i, level := range all {
		for c, name := range []string{"gold", "no patch"} {
			got, changed, err := p.verdictAt(ctx, level, c == 0, lowest[c])
			if err != nil {
				return err
			} else if i == 0 {
				lowest[c] = got
			} else if changed {
				p.found = append(p.found, manifests.Dependency{On: "level", Tests: movedTests(lowest[c], got),
					Detail: fmt.Sprintf("%s gave %s at %s, and %s at %s", name, got.Outcome, level, lowest[c].Outcome, all[0])})
				own := p.usual().Level
				if p.in.Pin.Highest = all[i-1]; own != p.usual().Level {
					return p.validate(ctx)
				}
				return nil
			}
		}
	}
	return nil
}

// verdictAt reports a change from the lowest level only if both come out the same way again.
func (p *prober) verdictAt(ctx context.Context, level manifests.Level, gold bool, lowest control) (got control, changed bool, err error) {
	resolved := func(c control) bool { return c.Outcome == manifests.Resolved }
	for attempt := 1; attempt <= 2; attempt++ {
		got, err = p.try(ctx, "level "+string(level), p.at(level, p.in.Pin.Date), gold, attempt)
		if err != nil || lowest.Result == nil || resolved(got) == resolved(lowest) {
			return got, false, err
		}
	}
	again, err := p.try(ctx, "the lowest level", p.at(cmp.Or(p.in.Pin.Lowest, manifests.Isolated), p.in.Pin.Date), gold, 2)
	return got, err == nil && resolved(again) == resolved(lowest), err
}
