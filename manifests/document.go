package manifests

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gowebpki/jcs"
)

// Version is the format version that this build writes, and the newest it reads.
const Version = 1

// Limits on untrusted input, far above what real benchmarks need.
const (
	MaxDocumentSize = 512 << 20 // a listing takes about 200 bytes for each file
	MaxPatchSize    = 64 << 20
)

// Format names a kind of document.
type Format string

// The formats of the documents in a store.
const (
	FormatSuite       Format = "reprise.suite"
	FormatInstance    Format = "reprise.instance"
	FormatStatement   Format = "reprise.statement"
	FormatTests       Format = "reprise.tests"
	FormatEnvironment Format = "reprise.environment"
	FormatListing     Format = "reprise.listing"
	FormatRun         Format = "reprise.run"
	FormatResult      Format = "reprise.result"
	FormatStatuses    Format = "reprise.statuses"
	FormatSettings    Format = "reprise.settings"
	FormatGrader      Format = "reprise.grader"
)

// Header starts every document. Encode fills it in; it stays empty in a
// document that is nested in another.
type Header struct {
	Format  Format `json:"format,omitempty"`
	Version int    `json:"version,omitempty"`
}

func (h *Header) header() *Header { return h }

// Check returns an error unless h is of the wanted format, in a version that
// this build reads.
func (h Header) Check(want Format) error {
	switch {
	case h.Format != want:
		return fmt.Errorf("want a %s document, found format %.40q", want, h.Format)
	case h.Version > Version:
		return &NewerError{Format: h.Format, Version: h.Version}
	case h.Version < 1:
		return fmt.Errorf("%s document has no version", want)
	}
	return nil
}

// NewerError reports a document that a later reprise wrote.
type NewerError struct {
	Format  Format
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this reprise reads up to version %d", e.Format, e.Version, Version)
}

// Document is a pointer to one of this package's document types.
type Document interface {
	// Refs lists the objects that the document names.
	Refs() []Ref
	header() *Header
	format() Format
}

// Ref is a reference from a document to an object.
type Ref struct {
	Digest Digest
	// Format is empty for a file, patch or log.
	Format Format
	// Optional marks an object that saves work while it is there, and that nothing needs.
	Optional bool
}

// New returns an empty document of the given format.
func New(f Format) (Document, error) {
	for _, doc := range []Document{
		new(Suite), new(Instance), new(Statement), new(Tests), new(Environment), new(Listing),
		new(Run), new(Result), new(Statuses), new(Settings), new(Grader),
	} {
		if doc.format() == f {
			return doc, nil
		}
	}
	return nil, fmt.Errorf("unknown document format %.40q", f)
}

// Encode returns the canonical JSON (RFC 8785) of doc. It sets doc's header
// while it works, so it must not run beside another use of doc.
func Encode(doc Document) ([]byte, error) {
	h := doc.header()
	*h = Header{doc.format(), Version}
	defer func() { *h = Header{} }()
	data, err := canonical(doc)
	if err == nil && len(data) > MaxDocumentSize {
		return nil, tooLarge(doc, len(data))
	}
	return data, err
}

// Decode fills doc from data. It refuses another format, a newer version, and
// fields that it does not know, since a digest might have covered them.
func Decode(data []byte, doc Document) error {
	if len(data) > MaxDocumentSize {
		return tooLarge(doc, len(data))
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	err := dec.Decode(doc)
	if err == nil && len(bytes.TrimSpace(data[dec.InputOffset():])) > 0 {
		err = fmt.Errorf("data after byte %d", dec.InputOffset())
	}
	h := doc.header()
	// A newer document may not fit at all, and its version is the better message.
	if err == nil || json.Unmarshal(data, h) == nil {
		if err := h.Check(doc.format()); err != nil {
			return err
		}
	}
	if err != nil {
		return fmt.Errorf("read %s document: %w", doc.format(), err)
	}
	*h = Header{}
	return nil
}

func tooLarge(doc Document, size int) error {
	return fmt.Errorf("%s document has %d bytes, over the limit of %d", doc.format(), size, MaxDocumentSize)
}

func canonical(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(data)
}

// identify returns the digest of a value under a label that keeps one kind of
// digest from ever equalling another. The label has a revision of its own: a new
// document version must not change a digest that a paper has printed.
func identify(label string, value any) Digest {
	data, err := canonical(map[string]any{label: value})
	if err != nil {
		panic(err) // callers pass plain structs of strings, integers and digests
	}
	return Sum(data)
}

func blobs(digests ...Digest) []Ref { return refs("", digests...) }

func refs(f Format, digests ...Digest) []Ref {
	var out []Ref
	for _, d := range digests {
		if !d.IsZero() {
			out = append(out, Ref{Digest: d, Format: f})
		}
	}
	return out
}
