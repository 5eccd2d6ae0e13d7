package verify_test

import (
	"strings"
	"testing"

	"reprise/internal/suitetest"
	"reprise/manifests"
	"reprise/verify"
)

func TestWhetherAPublishedScoreHolds(t *testing.T) {
	const yes, no = manifests.Resolved, manifests.Unresolved
	s := suitetest.Store(t)
	for _, c := range []struct {
		theirs, ours manifests.Outcome
		label        manifests.Status
		want         string
	}{
		{yes, yes, manifests.Valid, "holds: of 2 published as resolved, 2 did resolve here"},
		{no, no, manifests.Valid, "holds: of 1 published as resolved, 1 did resolve here"},
		{yes, no, manifests.Valid, "does not hold: of 2 published as resolved, 1 did resolve here, 1 did not"},
		{yes, no, manifests.Unvalidated, "does not hold: of 2 published as resolved, 1 did resolve here, 1 did not"},
		{no, yes, manifests.Valid, "does not hold: of 1 published as resolved, 1 did resolve here; 1 more resolved here"},
		{yes, no, manifests.GoldFails, "holds as far as it was replayed: of 2 published as resolved, 1 did resolve here, 1 could not be checked"},
		{yes, manifests.InfraError, manifests.Valid, "holds as far as it was replayed: of 2 published as resolved, 1 did resolve here, 1 could not be checked"},
	} {
		theirs, ours := run(result("a", yes, "?environment"), result("b", c.theirs, "?environment")), run(result("a", yes), result("b", c.ours))
		suite, err := s.Save(&manifests.Suite{Instances: []manifests.Instance{{ID: "b", Validation: manifests.Validation{Status: c.label}}}})
		suitetest.Must(t, err)
		theirs.Origin, ours.Suite = "folder", suite
		for _, pair := range [][2]*manifests.Run{{theirs, ours}, {ours, theirs}} {
			r, err := verify.Compare(verify.Record{Store: s, Run: pair[0]}, verify.Record{Store: s, Run: pair[1]})
			suitetest.Must(t, err)
			if got := strings.TrimPrefix(r.Published.String(), "the published score "); got != c.want {
				t.Errorf("%+v: got %q", c, got)
			}
		}
	}
}
