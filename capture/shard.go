package capture

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"reprise/internal/dataset"
	"reprise/internal/shard"
	"reprise/internal/trial"
	"reprise/manifests"
)

// shareOf returns the rows that are a shard's to capture, in their order.
func shareOf(rows []dataset.Row, part manifests.Shard) []dataset.Row {
	if part.IsZero() {
		return rows
	}
	mine := part.Of(sortedIDs(rows))
	return slices.DeleteFunc(slices.Clone(rows), func(r dataset.Row) bool {
		_, found := slices.BinarySearch(mine, r.ID)
		return !found
	})
}

func sortedIDs(rows []dataset.Row) []string {
	ids := make([]string, len(rows))
	for i := range rows {
		ids[i] = rows[i].ID
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// withoutFolder drops from a reference what may differ between machines that have the same image.
func withoutFolder(reference string) string {
	if transport, rest, inFile := dataset.ImageFile(reference); inFile {
		return transport + ":" + path.Base(rest)
	}
	return reference
}

// markShard marks the suite as a shard of these rows. The terms come from what the rows say,
// so neither their order nor the path of a file enters.
func (c *capturer) markShard(all []dataset.Row) (err error) {
	if c.opts.Shard.IsZero() {
		return nil
	}
	var terms shard.Terms
	terms.SetAll("", trial.Terms(c.opts.Settings, false))
	terms.Set("--grader", c.opts.Grader)
	terms.Set("--no-validate", fmt.Sprint(c.opts.NoValidate))
	terms.Set("--probe", fmt.Sprint(c.opts.Probe))
	terms.Set("--allow-host", strings.Join(slices.Compact(slices.Sorted(slices.Values(c.opts.AllowHosts))), ","))
	if c.opts.Harness.Spec != "" {
		terms.Add("--harness", c.harness.grader)
	}
	images, environments := map[string][]string{}, map[imageKey][]string{}
	for _, row := range slices.SortedFunc(slices.Values(all), func(a, b dataset.Row) int { return strings.Compare(a.ID, b.ID) }) {
		if row.Err != nil {
			terms.Add("malformed rows", row.ID)
			continue
		}
		terms.Add("tests", row.ID, testsOf(&row), row.Assets, row.Classic)
		terms.Add("gold patches", row.ID, manifests.Sum(row.Gold))
		terms.Add("statements", row.ID, row.Statement)
		terms.Add("graders", row.ID, row.Grader)
		terms.Add("images", row.ID, withoutFolder(row.Image), row.Repository, row.Clone)
		if row.Nix != nil {
			terms.Add("images", row.Nix.Paths, row.Nix.Env, row.Nix.Links)
		} else if row.Dockerfile != "" {
			folder, _ := buildContext(row.Dockerfile) // the shard that has the row reports it
			terms.Add("the folders of Dockerfiles", row.ID, folder)
		} else {
			key := imageKey{row.Image, row.Repository, row.Clone}
			images[row.Image], environments[key] = append(images[row.Image], row.ID), append(environments[key], row.ID)
		}
	}
	whole := manifests.Whole{IDs: sortedIDs(all), SameImage: sharers(images), SameEnvironment: sharers(environments)}
	c.suite.Shard, err = terms.Mark(c.store, c.opts.Shard, whole)
	return err
}

// sharers returns, in order, the sets that have more than one id.
func sharers[K comparable](users map[K][]string) [][]string {
	groups := slices.DeleteFunc(slices.Collect(maps.Values(users)), func(ids []string) bool { return len(ids) < 2 })
	slices.SortFunc(groups, slices.Compare)
	return groups
}
