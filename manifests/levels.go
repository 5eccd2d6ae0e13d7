package manifests

import "slices"

// Level is a determinism level. Each has all that the one before it has.
type Level string

// The levels.
const (
	// Isolated has no network, and fixed variables, host name, process ids, addresses and CPU count.
	Isolated Level = "isolated"
	// Seeded takes randomness from the seed, and sorts directory listings.
	Seeded Level = "seeded"
	// Dated starts the clock at a recorded date.
	Dated Level = "dated"
	// Logical moves the clock by rule, and seeds /dev/urandom.
	Logical Level = "logical"
)

// Levels lists the levels from the lowest.
func Levels() []Level { return []Level{Isolated, Seeded, Dated, Logical} }

// Compare orders levels, with an empty or unknown one first.
func (l Level) Compare(other Level) int {
	return slices.Index(Levels(), l) - slices.Index(Levels(), other)
}

// Pin is what an instance needs of a level.
type Pin struct {
	// Date is where a clock starts, in RFC 3339 form.
	Date string `json:"date,omitempty"`
	// Level is the one that it was validated at, and so its default, if that is not seeded.
	Level Level `json:"level,omitempty"`
	// Lowest is set if the tests need that date, and Highest if a higher level changes a verdict.
	Lowest  Level `json:"lowest,omitempty"`
	Highest Level `json:"highest,omitempty"`
}

// Dependency is something that should not matter to an instance, and was seen to.
type Dependency struct {
	// On is "seed", "chance", "date", "cpus" or "level".
	On     string `json:"on"`
	Detail string `json:"detail"`
	// Tests are those whose status it changed.
	Tests []string `json:"tests"`
}
