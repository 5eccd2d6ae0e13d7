package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"reprise/internal/published"
	"reprise/store"
)

func (a *app) importCommand() *cobra.Command {
	var opts published.Options
	cmd := &cobra.Command{
		Use:   "import SOURCE",
		Short: "Import a run of the official harness, or a leaderboard submission",
		Long: `Import a run that reprise did not execute, to verify or replay it.

SOURCE is a logs/run_evaluation/RUN_ID folder, a leaderboard submission, a folder that
holds one of those, or a run's summary file. Each result keeps its published verdict.
Of its inputs only the patch is known, so the run has no results_digest.`,
		Example: `  reprise import logs/run_evaluation/june --dataset verified.parquet
  reprise replay june --suite verified --name again
  reprise verify june again`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, flag := range []string{"name", "dataset"} { // as from an unset shell variable
				if f := cmd.Flags().Lookup(flag); f.Changed && f.Value.String() == "" {
					return usagef("--%s is empty", flag)
				}
			}
			source, err := published.Open(args[0])
			if err != nil {
				return err
			}
			defer source.Close()
			return a.withStore(cmd.Context(), true, func(s *store.Store) error {
				report, err := source.Import(cmd.Context(), s, opts)
				if errors.Is(err, published.ErrNeedsDataset) {
					return hinted{err, "name a file of SWE-bench rows with --dataset"}
				} else if err != nil {
					return err
				}
				return a.showImport(s, report)
			})
		},
	}
	cmd.Flags().StringVar(&opts.Name, "name", "", "the `name` of the new run (default its run id, or the name of SOURCE)")
	cmd.Flags().StringVar(&opts.Dataset, "dataset", "", "grade the logs again, by the SWE-bench rows in this `file`")
	cmd.Flags().BoolVar(&opts.Force, "force", false, "replace what has the name")
	return a.jsonFlag(cmd)
}

func (a *app) showImport(s *store.Store, report *published.Report) error {
	for _, warning := range report.Warnings {
		a.warnf("%s", warning)
	}
	n, err := load(s, report.Name)
	if err != nil {
		return err
	}
	v, err := a.viewRun(s, n)
	if err != nil {
		return err
	}
	a.report(struct {
		runView
		Regrade *published.Regrade `json:"regrade,omitempty"`
	}{v, report.Regrade}, func() {
		a.printRun(n.run, v, summaryOnly)
		if report.Regrade != nil {
			a.printRegrade(report.Regrade)
		}
	})
	return nil
}

func (a *app) printRegrade(r *published.Regrade) {
	counts := appendCount(nil, r.Agreed, "with the published verdict")
	counts = appendCount(counts, len(r.Disagreed), "against the published verdict")
	counts = appendCount(counts, r.Graded, "that had no verdict")
	counts = appendCount(counts, len(r.NotGraded), "could not be graded again")
	a.printf("")
	if len(counts) == 0 {
		a.printf("the run has no test log to grade again")
		return
	}
	a.printf("logs graded by %s: %s", r.Dataset.Name, strings.Join(counts, ", "))
	for _, d := range r.Disagreed {
		a.printf("%s: published as %s, but its log grades as %s", d.InstanceID, d.Published, strings.TrimSuffix(fmt.Sprintf("%s: %s", d.Regraded, some(d.Tests)), ": "))
	}
	var reasons []string
	ids := map[string][]string{}
	for _, n := range r.NotGraded {
		if ids[n.Reason] = append(ids[n.Reason], n.InstanceID); !slices.Contains(reasons, n.Reason) {
			reasons = append(reasons, n.Reason)
		}
	}
	for _, reason := range reasons {
		a.printf("%s could not be graded again: %s", some(ids[reason]), reason)
	}
}
