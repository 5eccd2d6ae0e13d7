package oci

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/opencontainers/image-spec/specs-go/v1"
)

// baselines are the variants that every processor of an architecture runs.
var baselines = map[string]string{"amd64": "v1", "arm64": "v8"}

// choosePlatform picks this machine's image from an index. Among entries that
// state no platform it does not guess, since a wrong guess pins another image.
func choosePlatform(list []v1.Descriptor) (v1.Descriptor, error) {
	var variants, unstated []v1.Descriptor
	var others []string
	for _, desc := range list {
		switch p := desc.Platform; {
		case p == nil:
			if desc.ArtifactType == "" || strings.Contains(desc.ArtifactType, "image") { // not a signature
				unstated = append(unstated, desc)
			}
		case isOurs(*p) && (p.Variant == "" || p.Variant == baselines[p.Architecture]):
			return desc, nil
		case isOurs(*p):
			variants = append(variants, desc)
		case p.OS != "unknown": // not an attestation
			others = append(others, p.OS+"/"+p.Architecture)
		}
	}
	switch {
	case len(variants) > 0:
		return variants[0], nil
	case len(unstated) == 0:
		return v1.Descriptor{}, foreign(cmp.Or(strings.Join(others, ", "), "no platform"))
	case slices.ContainsFunc(unstated, func(d v1.Descriptor) bool { return d.Digest != unstated[0].Digest }):
		return v1.Descriptor{}, errors.New("it holds several images, with no tag or platform to tell them apart")
	}
	return unstated[0], nil
}

func isOurs(p v1.Platform) bool { return p.OS == "linux" && p.Architecture == runtime.GOARCH }

func foreign(platform string) error {
	return fmt.Errorf("it is built for %.200s, and this machine runs linux/%s", platform, runtime.GOARCH)
}
