package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reprise/manifests"
	"reprise/replay"
	"reprise/store"
	"reprise/verify"
)

func (a *app) verifyCommand() *cobra.Command {
	var otherStore string
	cmd := &cobra.Command{
		Use:   "verify A B",
		Short: "Say whether two runs are the same, and what changed",
		Long: `Say whether two runs are the same, and what changed from A to B.

Exit status: 0, the same instances and verdicts; 1, a verdict was lost, and a changed
patch is or may be the cause; 3, any other difference; 2, the runs could not be compared.`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeArgs(names(manifests.FormatRun), names(manifests.FormatRun)),
		RunE: a.inStore(func(ctx context.Context, s *store.Store, args []string) error {
			if otherStore == "" {
				return a.verify(s, s, args[0], args[1])
			}
			other := &app{stderr: a.stderr, storeFlag: otherStore}
			return other.withStore(ctx, false, func(sb *store.Store) error { return a.verify(s, sb, args[0], args[1]) })
		}),
	}
	cmd.Flags().StringVar(&otherStore, "store-b", "", "take B from the store in this `folder`")
	_ = cmd.MarkFlagDirname("store-b")
	return a.jsonFlag(cmd)
}

func (a *app) verify(sa, sb *store.Store, refA, refB string) error {
	runA, err := replay.Load(sa, refA)
	if err != nil {
		return err
	}
	runB, err := replay.Load(sb, refB)
	if err != nil {
		return err
	}
	ea, _ := sa.Lookup(refA)
	if eb, _ := sb.Lookup(refB); ea.Manifest == eb.Manifest {
		a.warnf("A and B are one and the same record, so their match shows nothing")
	}
	report, err := verify.Compare(verify.Record{Store: sa, Run: runA}, verify.Record{Store: sb, Run: runB})
	if err != nil {
		return err
	}
	a.report(report, func() { a.printReport(report, refA, refB) })
	switch {
	case report.Regression():
		return status(exitRegression)
	case report.Match == verify.Different:
		return status(exitDifferent)
	}
	return nil
}

var matchMeaning = map[verify.Match]string{
	verify.Identical:  "the same inputs, outcomes and test statuses",
	verify.Equivalent: "the same verdicts, but not the same results_digest",
}

func (a *app) printReport(r *verify.Report, refA, refB string) {
	changes, inputs := map[verify.Change]int{}, map[manifests.InputKind]int{}
	unmatched := map[verify.Change][]string{}
	for _, f := range r.Instances {
		if changes[f.Change]++; !compared(f) {
			unmatched[f.Change] = append(unmatched[f.Change], f.InstanceID)
		}
		for _, kind := range f.Inputs {
			inputs[kind]++
		}
	}
	var counts, differing []string
	for _, change := range []verify.Change{verify.Same, verify.Lost, verify.Gained, verify.OnlyA, verify.OnlyB, verify.Unknown} {
		counts = appendCount(counts, changes[change], string(change))
	}
	for _, kind := range slices.Sorted(maps.Keys(inputs)) {
		differing = append(differing, fmt.Sprintf("%s in %s", kind, count(inputs[kind], "instance")))
	}
	a.fields(
		[]string{"match", strings.TrimSuffix(fmt.Sprintf("%s: %s", r.Match, matchMeaning[r.Match]), ": ")},
		[]string{"A", describeSide(refA, r.A)},
		[]string{"B", describeSide(refB, r.B)},
		[]string{"verdicts", strings.Join(counts, ", ")},
		[]string{"only in A", some(unmatched[verify.OnlyA])},
		[]string{"only in B", some(unmatched[verify.OnlyB])},
		[]string{"still to run", some(unmatched[verify.Unknown])},
		[]string{"inputs that differ", strings.Join(differing, ", ")},
		[]string{"logs", fmt.Sprintf("%d of %d equal byte for byte, %d with durations masked", r.Logs.Equal, r.Logs.Compared, r.Logs.MaskedEqual)})
	for _, f := range r.Instances {
		if compared(f) && (f.Change != verify.Same || f.OutcomeA != f.OutcomeB || len(f.Tests) > 0) {
			a.printFinding(f)
		}
	}
}

func compared(f verify.Finding) bool { return f.OutcomeA != "" && f.OutcomeB != "" }

func describeSide(ref string, s verify.Side) string {
	digest := "no results_digest: " + s.NoDigest
	if s.ResultsDigest != nil {
		digest = s.ResultsDigest.String()
	}
	return fmt.Sprintf("%s, resolved %d of %d, %s", ref, s.Resolved, s.Instances, digest)
}

// mostMoved bounds the tests that are named for an instance. JSON has them all.
const mostMoved = 10

func (a *app) printFinding(f verify.Finding) {
	a.printf("")
	a.printf("%s: %s (%s -> %s)", f.InstanceID, f.Change, f.OutcomeA, f.OutcomeB)
	if f.Cause != "" {
		a.printf("  cause: %s (%s: %s)", f.Cause, f.Basis, evidence(f))
	}
	for _, t := range f.Tests[:min(len(f.Tests), mostMoved)] {
		a.printf("  %s -> %s  %s", cmp.Or(t.From, "not listed"), cmp.Or(t.To, "not listed"), t.Test)
	}
	if more := len(f.Tests) - mostMoved; more > 0 {
		a.printf("  and %s", count(more, "more test"))
	}
}

func evidence(f verify.Finding) string {
	switch {
	case f.OutcomeA == manifests.InfraError || f.OutcomeB == manifests.InfraError:
		return "an infra_error says nothing of a patch"
	case len(f.Inputs) == 0 && f.Cause == verify.Infrastructure:
		return "every input is equal, and one side met a limit or had lower ones"
	case len(f.Inputs) == 0:
		return "every input is equal"
	case f.Cause != verify.Undetermined:
		return "no other input differs"
	}
	return "the suspects are " + strings.ReplaceAll(strings.Trim(fmt.Sprint(f.Inputs), "[]"), " ", ", ")
}
