package main

import (
	"slices"

	"github.com/spf13/cobra"

	"reprise/manifests"
	"reprise/store"
)

// completer lists the values of an argument, given those before it.
type completer func(s *store.Store, before []string) []string

// completeArgs completes each argument with its completer, and with file names where that is nil.
func (a *app) completeArgs(completers ...completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(completers[len(args)])(cmd, args, word)
	}
}

func (a *app) complete(c completer) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (values []string, _ cobra.ShellCompDirective) {
		if c == nil {
			return nil, cobra.ShellCompDirectiveDefault
		}
		_ = a.withStore(cmd.Context(), false, func(s *store.Store) error { // with no store, there is nothing to offer
			values = c(s, args)
			return nil
		})
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

// names completes the names of the given kinds, or all.
func names(kinds ...manifests.Format) completer {
	return func(s *store.Store, _ []string) (values []string) {
		entries, _ := s.Entries()
		for _, e := range entries {
			if len(kinds) == 0 || slices.Contains(kinds, e.Kind) {
				values = append(values, e.Name)
			}
		}
		return values
	}
}

// instanceIDs completes the instances of the suite or run that the first argument names.
func instanceIDs(s *store.Store, before []string) []string {
	if len(before) > 0 {
		if n, err := load(s, before[0]); err == nil {
			return n.ids()
		}
	}
	return nil
}

func completeFlag(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
