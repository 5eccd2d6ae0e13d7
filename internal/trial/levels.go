package trial

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"reprise/internal/tracer"
	"reprise/manifests"
)

// level is what a determinism level does.
type level struct {
	revision int
	traced   bool
	clock    tracer.Clock
}

var levels = map[manifests.Level]level{
	manifests.Isolated: {1, false, tracer.Real},
	manifests.Seeded:   {1, true, tracer.Real},
	manifests.Dated:    {1, true, tracer.Dated},
	manifests.Logical:  {1, true, tracer.Logical},
}

// CanTrace returns why this host has no level but isolated, or nil.
var CanTrace = sync.OnceValue(tracer.Check)

// DefaultLevel is seeded, where this host can give it.
func DefaultLevel() manifests.Level {
	if CanTrace() != nil {
		return manifests.Isolated
	}
	return manifests.Seeded
}

// ParseDate reads a day or an RFC 3339 time, and returns it as settings hold it.
func ParseDate(text string) (string, error) {
	date, err := time.Parse(time.RFC3339, text)
	if err != nil {
		date, err = time.Parse(time.DateOnly, text)
	}
	if year := date.UTC().Year(); err != nil || year < tracer.FirstYear || year > tracer.LastYear {
		return "", fmt.Errorf("%.80q is not a date from %d to %d, such as 2021-06-01 or 2021-06-01T12:00:00Z", text, tracer.FirstYear, tracer.LastYear)
	}
	return date.UTC().Format(time.RFC3339), nil
}

// Pinned returns the choices for one instance. A level that was not chosen is the default
// within the instance's bounds, and one that was chosen is lowered to its highest. A date
// that was not chosen is the instance's. recorded is what a run that is replayed used, and stands.
func Pinned(chosen, recorded manifests.Settings, pin manifests.Pin) manifests.Settings {
	floor := pin.Lowest
	if chosen.Date != "" {
		floor = manifests.Dated
	}
	if chosen.Level == "" && recorded.Level != "" && (chosen.Date == "" || levels[recorded.Level].clock != tracer.Real) {
		return chosen
	}
	if chosen.Level == "" {
		chosen.Level = slices.MaxFunc([]manifests.Level{cmp.Or(pin.Level, DefaultLevel()), floor}, manifests.Level.Compare)
	}
	if pin.Highest != "" && chosen.Level.Compare(pin.Highest) > 0 {
		chosen.Level, chosen.Date = pin.Highest, ""
	}
	if levels[chosen.Level].clock != tracer.Real {
		chosen.Date = cmp.Or(chosen.Date, recorded.Date, pin.Date)
	}
	return chosen
}

// chooseLevel fills in the level and what goes with it. What a level does not use is left
// out, so that it does not tell two results apart.
func chooseLevel(settings *manifests.Settings, chosen, base manifests.Settings) error {
	settings.Level = cmp.Or(chosen.Level, base.Level, DefaultLevel())
	l := levels[settings.Level]
	if settings.Revision = l.revision; chosen.Level == "" {
		settings.Revision = cmp.Or(base.Revision, l.revision)
	}
	if l.traced {
		settings.Seed = cmp.Or(chosen.Seed, base.Seed, "0")
	}
	if l.clock != tracer.Real {
		settings.Date = cmp.Or(chosen.Date, base.Date)
	} else if chosen.Date != "" {
		return fmt.Errorf("a date needs the level %s or %s, not %s", manifests.Dated, manifests.Logical, settings.Level)
	}
	return nil
}

func checkLevel(s manifests.Settings) error {
	_, badSeed := strconv.ParseUint(s.Seed, 10, 64)
	switch l, ok := levels[s.Level]; {
	case !ok:
		return fmt.Errorf("this reprise has no determinism level %.80q: it has %s", s.Level, manifests.Levels())
	case s.Revision != l.revision:
		return fmt.Errorf("level %s was recorded at revision %d, and this reprise has revision %d", s.Level, s.Revision, l.revision)
	case l.traced && CanTrace() != nil:
		return fmt.Errorf("this host cannot give the level %s, only %s: %w", s.Level, manifests.Isolated, CanTrace())
	case l.traced && badSeed != nil:
		return fmt.Errorf("the seed %.80q is not a whole number below 2^64", s.Seed)
	case l.clock != tracer.Real:
		_, err := ParseDate(s.Date)
		return err
	}
	return nil
}

// trace puts the sandbox at the job's level. Each attempt takes the next seed.
func (j *job) trace(ctx context.Context) error {
	l := levels[j.settings.Level]
	if !l.traced {
		return nil
	}
	start, _ := time.Parse(time.RFC3339, j.settings.Date) // checkLevel has seen both
	first, _ := strconv.ParseUint(j.settings.Seed, 10, 64)
	seed := fmt.Appendf(nil, "reprise seed %d", first+uint64(j.result.Attempt)-1)
	return j.box.Trace(ctx, tracer.Config{Seed: sha256.Sum256(seed), Clock: l.clock, Start: start.Unix()})
}
