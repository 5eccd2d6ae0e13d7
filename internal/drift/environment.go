package drift

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"reprise/manifests"
)

// AttributesName is the Name of the one Difference for all that leaves files' content alone.
const AttributesName = "times, modes, owners or bytecode"

// Key is what an owner has in common with itself in another environment.
type Key struct {
	Kind           manifests.OwnerKind
	Name, Location string
}

var pythonFolder = regexp.MustCompile(`/python\d+\.\d+t?\b`)

// KeyOf leaves out an owner's version, and that of the Python in whose folder it lies.
func KeyOf(o manifests.Owner) Key {
	return Key{o.Kind, o.Name, pythonFolder.ReplaceAllString(string(o.Location), "/python")}
}

// IsPackage reports whether k is neither the checkout nor the rest.
func (k Key) IsPackage() bool { return k.Kind != manifests.Checkout && k.Kind != manifests.Rest }

// Package describes the change from one set of installations of a package to another.
// A side has several where an upgrade left an old record behind.
func Package(k Key, a, b []manifests.Owner) Difference {
	versions := func(owners []manifests.Owner) string {
		var all []string
		for _, o := range owners {
			all = append(all, cmp.Or(o.Version, "no version"))
		}
		slices.Sort(all)
		return strings.Join(slices.Compact(all), ", ")
	}
	return Difference{
		Input: manifests.InputEnvironment, Kind: string(k.Kind), Name: k.Name,
		From: versions(a), To: versions(b), Location: string(slices.Concat(b, a)[0].Location),
	}
}

// Configs lists the differences in how two environments are entered.
func Configs(a, b manifests.Config) []Difference {
	fields := func(c manifests.Config) map[string]string {
		return map[string]string{"architecture": c.Architecture, "repository": c.Repository, "working_dir": c.WorkingDir}
	}
	variables := func(c manifests.Config) map[string]string {
		values := map[string]string{}
		for _, pair := range c.Env {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = cmp.Or(value, `""`)
		}
		return values
	}
	found := append(changedValues(Config, fields(a), fields(b)), changedValues(Variable, variables(a), variables(b))...)
	for i := range found {
		found[i].Input = manifests.InputEnvironment
	}
	return found
}

// holding is what one owner has in one environment.
type holding struct {
	owners []manifests.Owner
	// content is the listings of its store paths, less bytecode. rest is all its other listings.
	content, rest []manifests.Digest
}

func (l *Lister) environments(a, b *manifests.Environment, detailed bool) ([]Difference, error) {
	holdings := map[Key]*[2]holding{}
	for side, env := range []*manifests.Environment{a, b} {
		for _, part := range env.Parts {
			k := KeyOf(part.Owner)
			if holdings[k] == nil {
				holdings[k] = new([2]holding)
			}
			h := &holdings[k][side]
			h.owners, h.rest = append(h.owners, part.Owner), append(h.rest, part.Attributes)
			if part.Bytecode {
				h.rest = append(h.rest, part.StorePath.Listing)
			} else {
				h.content = append(h.content, part.StorePath.Listing)
			}
		}
	}
	found, attributes := Configs(a.Config, b.Config), false
	for k, h := range holdings {
		sameContent := slices.Equal(h[0].content, h[1].content)
		if d := Package(k, h[0].owners, h[1].owners); k.IsPackage() && (!sameContent || d.From != d.To) {
			found = append(found, d)
			continue
		}
		var files []Difference
		if !sameContent && detailed {
			var err error
			if files, err = l.files(h[0].content, h[1].content); err != nil {
				return nil, err
			}
		} else if !sameContent {
			files = []Difference{{Kind: Folder, Name: topFolder(k, b.Config)}}
		}
		found = append(found, files...)
		attributes = attributes || len(files) == 0 && !slices.Equal(h[0].rest, h[1].rest)
	}
	if attributes {
		found = append(found, Difference{Kind: Attributes, Name: AttributesName})
	}
	for i := range found {
		found[i].Input = manifests.InputEnvironment
	}
	slices.SortFunc(found, Compare)
	return found, nil
}

func topFolder(k Key, config manifests.Config) string {
	if k.Kind == manifests.Checkout {
		return config.Repository
	}
	return k.Name
}
