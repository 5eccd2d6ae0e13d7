package drift

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"reprise/manifests"
	"reprise/store"
)

// Download is the kind of Difference between two recordings.
const Download = "download"

// Recording loads a network input, which is empty where there is none.
func Recording(s *store.Store, d manifests.Digest) (*manifests.Recording, error) {
	doc := new(manifests.Recording)
	if d.IsZero() {
		return doc, nil
	}
	return doc, s.Load(d, doc)
}

// lacks reports whether a side did not record an input. One that knows its
// environment and has no recording had no network.
func (s Side) lacks(kind manifests.InputKind) bool {
	return s.Inputs[kind].IsZero() && (kind != manifests.InputNetwork || s.Inputs[manifests.InputEnvironment].IsZero())
}

func (l *Lister) recordings(a, b manifests.Digest) ([]Difference, error) {
	return l.once([2]manifests.Digest{a, b}, func() ([]Difference, error) {
		from, err := Recording(l.a, a)
		if err != nil {
			return nil, err
		}
		to, err := Recording(l.b, b)
		return Downloads(from, to), err
	})
}

// Downloads lists, in order, each method and URL that two recordings answer differently.
func Downloads(a, b *manifests.Recording) []Difference {
	both := map[string][2][]manifests.Exchange{}
	for side, doc := range []*manifests.Recording{a, b} {
		for _, e := range doc.Exchanges {
			pair := both[e.Download()]
			pair[side] = append(pair[side], e)
			both[e.Download()] = pair
		}
	}
	var found []Difference
	for name, pair := range both {
		if reflect.DeepEqual(pair[0], pair[1]) {
			continue
		}
		d := Difference{Input: manifests.InputNetwork, Kind: Download, Name: name, From: answers(pair[0]), To: answers(pair[1])}
		if d.From == d.To {
			d.To += " with other headers or requests"
		}
		found = append(found, d)
	}
	slices.SortFunc(found, Compare)
	return found
}

// answers gives the body of each response, with its status where that is not 200.
func answers(exchanges []manifests.Exchange) string {
	var words []string
	var bodies []byte
	for _, e := range exchanges {
		for _, r := range e.Responses {
			word := Short(r.Body)
			if r.Status != 200 {
				word = fmt.Sprintf("%s (status %d)", word, r.Status)
			}
			words, bodies = append(words, word), append(bodies, word...)
		}
	}
	if len(words) > 2 {
		return fmt.Sprintf("%s (%d answers)", Short(manifests.Sum(bodies)), len(words))
	}
	return strings.Join(words, ", ")
}
