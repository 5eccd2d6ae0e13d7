package oci

import (
	"fmt"

	"reprise/manifests"
)

const (
	// maxJSON bounds an image's index, manifest and config. Registries take 4 MiB.
	maxJSON = 32 << 20
	// maxNesting bounds indexes that point to indexes.
	maxNesting = 4
	// maxImageLayers is four times what Docker can run.
	maxImageLayers = 500

	// Limits on one unpacked layer or spooled archive. The largest layers of
	// SWE-bench have a few GiB and a few hundred thousand entries.
	maxLayerSize    = 64 << 30
	maxLayerEntries = 2_000_000

	// maxMetadata bounds what is held in memory: the names, link targets and
	// xattrs of a layer, and the paths that all of an image's layers write, each
	// counted as entryCost more. A real image has about 200 bytes for each file.
	maxMetadata = manifests.MaxDocumentSize
	entryCost   = 64
)

// limitError is a refusal that reading more of a layer could not change.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooLarge        = limitError(fmt.Sprintf("it unpacks to more than the limit of %d GiB", maxLayerSize>>30))
	errTooManyEntries  = limitError(fmt.Sprintf("it has more than the limit of %d entries", maxLayerEntries))
	errTooMuchMetadata = limitError(fmt.Sprintf("its names and attributes take more than the limit of %d MiB", maxMetadata>>20))
)
