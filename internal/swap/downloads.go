package swap

import (
	"slices"
	"strings"

	"reprise/internal/drift"
	"reprise/internal/recording"
	"reprise/manifests"
	"reprise/store"
)

// recordings are the network inputs of both sides.
type recordings struct{ a, b *manifests.Recording }

func readRecordings(s *store.Store, a, b manifests.Digest) (r recordings, err error) {
	if r.a, err = drift.Recording(s, a); err == nil {
		r.b, err = drift.Recording(s, b)
	}
	return r, err
}

// suspects has one for each download that differs. A GET is called by its URL, and another by "METHOD:URL".
func (r recordings) suspects() []*Suspect {
	var suspects []*Suspect
	for _, d := range drift.Downloads(r.a, r.b) {
		name := strings.Replace(strings.TrimPrefix(d.Name, "GET "), " ", ":", 1)
		suspects = append(suspects, &Suspect{Name: name, Differences: []drift.Difference{d}})
	}
	return suspects
}

// mix stores A's recording with some downloads as B has them. The digest is zero if that leaves none.
func (r recordings) mix(s *store.Store, taken []*Suspect) (manifests.Digest, error) {
	fromB := map[string]bool{}
	for _, suspect := range taken {
		fromB[suspect.Differences[0].Name] = true
	}
	doc := &manifests.Recording{Exchanges: slices.Concat(
		slices.DeleteFunc(slices.Clone(r.a.Exchanges), func(e manifests.Exchange) bool { return fromB[e.Download()] }),
		slices.DeleteFunc(slices.Clone(r.b.Exchanges), func(e manifests.Exchange) bool { return !fromB[e.Download()] }))}
	if len(doc.Exchanges) == 0 {
		return manifests.Digest{}, nil
	}
	recording.Sort(doc)
	return s.Save(doc)
}
