package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"reprise/internal/oci"
	"reprise/manifests"
	"reprise/nix"
	"reprise/store"
)

// exported says where an instance is in an export.
type exported struct {
	InstanceID string `json:"instance_id"`
	// For nix.
	Closure     string `json:"closure,omitempty"`
	TestsPath   string `json:"tests_path,omitempty"`
	GoldPath    string `json:"gold_path,omitempty"`
	NetworkPath string `json:"network_path,omitempty"`
	// For oci.
	Tag string `json:"tag,omitempty"`
}

// exporter adds an instance to an export.
type exporter func(context.Context, *manifests.Instance, *manifests.Environment) (exported, error)

var exporters = map[string]func(s *store.Store, dir string) (exporter, error){"nix": nixExporter, "oci": ociExporter}

func (a *app) exportCommand() *cobra.Command {
	var format string
	var ids []string
	cmd := &cobra.Command{
		Use:   "export NAME DEST --format nix|oci",
		Short: "Write a suite's environments as a Nix binary cache or an OCI layout",
		Long: `Write the environments of a suite or a run to the folder DEST, or add them to what is there.

nix is a binary cache that also holds each instance's hidden tests, gold patch and recording.
oci is an image layout with a tag for each instance, and nothing hidden.`,
		Example: `  reprise export verified cache --format nix
  reprise export verified images --format oci -i pallets__flask-5014`,
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: a.completeArgs(names(), nil),
		RunE: a.inStore(func(ctx context.Context, s *store.Store, args []string) error {
			if exporters[format] == nil {
				return usagef("unknown format %q: want nix or oci", format)
			}
			instances, err := chooseInstances(s, args[0], ids)
			if err != nil {
				return err
			}
			add, err := exporters[format](s, args[1])
			if err != nil {
				return err
			}
			done, err := a.export(ctx, s, instances, add)
			if err != nil {
				return err
			}
			a.report(map[string]any{"format": format, "instances": done}, func() {
				var rows [][]string
				for _, e := range done {
					rows = append(rows, []string{e.InstanceID, e.Closure + e.Tag})
				}
				a.table(rows)
			})
			return nil
		}),
	}
	cmd.Flags().StringVar(&format, "format", "", "nix or oci (required)")
	instanceFlag(cmd, &ids)
	_ = cmd.MarkFlagRequired("format")
	completeFlag(cmd, "format", "nix", "oci")
	_ = cmd.RegisterFlagCompletionFunc("instance", a.complete(instanceIDs))
	return a.jsonFlag(cmd)
}

func chooseInstances(s *store.Store, ref string, ids []string) ([]*manifests.Instance, error) {
	n, err := load(s, ref)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 {
		ids = n.ids()
	}
	var instances []*manifests.Instance
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		in, err := n.instance(id)
		if err != nil {
			return nil, err
		}
		instances = append(instances, in)
	}
	return instances, nil
}

func (a *app) export(ctx context.Context, s *store.Store, instances []*manifests.Instance, add exporter) ([]exported, error) {
	p := a.newProgress("export")
	defer p.close()
	var done []exported
	for i, in := range instances {
		p.overall(i, len(instances))
		p.working(in.ID, "writing", 0, 0)
		var env manifests.Environment
		if err := s.Load(in.Environment, &env); err != nil {
			return nil, fmt.Errorf("export %s: %w", in.ID, err)
		}
		e, err := add(ctx, in, &env)
		if err != nil {
			return nil, fmt.Errorf("export %s: %w", in.ID, err)
		}
		done = append(done, e)
		p.finished(in.ID, "exported", i+1, len(instances))
	}
	return done, nil
}

func nixExporter(s *store.Store, dir string) (exporter, error) {
	written := map[string]bool{}
	return func(ctx context.Context, in *manifests.Instance, env *manifests.Environment) (exported, error) {
		paths := slices.DeleteFunc(append(nix.Closure(env), in.TestsPath, in.GoldPath, in.Network.Path), func(p manifests.StorePath) bool {
			before := written[p.Path]
			written[p.Path] = true
			return before || p.Path == ""
		})
		e := exported{InstanceID: in.ID, Closure: env.Root.Path, TestsPath: in.TestsPath.Path, GoldPath: in.GoldPath.Path, NetworkPath: in.Network.Path.Path}
		return e, nix.ExportCache(ctx, s, dir, paths)
	}, nil
}

func ociExporter(s *store.Store, dir string) (exporter, error) {
	layout, err := oci.OpenLayout(s, dir)
	return func(ctx context.Context, in *manifests.Instance, env *manifests.Environment) (exported, error) {
		e := exported{InstanceID: in.ID, Tag: oci.Tag(in.ID)}
		config, err := s.Bytes(in.Image.Config)
		if err != nil {
			return e, err
		}
		return e, layout.Add(ctx, e.Tag, env, config)
	}, err
}
