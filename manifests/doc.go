// Package manifests defines the documents that reprise stores, their canonical
// form, and the digests that identify a suite, a result and a run. It does no I/O.
//
// Start with [Suite] and [Run]. [Encode] and [Decode] convert any [Document] to
// and from canonical JSON. The folder schemas holds a JSON Schema for each one.
package manifests
