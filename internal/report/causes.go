package report

import (
	"slices"

	"reprise/verify"
)

// group is the verdicts that changed in one way, for one reason, known on one basis.
type group []*verify.Finding

// byCause gathers the findings that have a cause, with the largest group first.
func byCause(findings []*verify.Finding) []group {
	var groups []group
	index := map[[3]string]int{}
	for _, f := range findings {
		if f.Cause == "" {
			continue
		}
		key := [3]string{string(f.Change), f.Summary(), basis(f)}
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], f)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return len(b) - len(a) })
	return groups
}

func (g group) titles() []string { return first(g, len(g), title) }
