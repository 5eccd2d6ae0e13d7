package manifests_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"reprise/manifests"
)

var update = flag.Bool("update", false, "rewrite the files in schemas/")

func schemaFile(f manifests.Format) string {
	return filepath.Join("schemas", strings.TrimPrefix(string(f), "reprise.")+".schema.json")
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}

func generateSchema(t *testing.T, f manifests.Format) []byte {
	t.Helper()
	const exact = float64(1<<53 - 1)
	integer := &jsonschema.Schema{Type: "integer", Minimum: new(-exact), Maximum: new(exact)}
	s, err := jsonschema.ForType(reflect.TypeOf(empty(t, f)).Elem(), &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[int]():              integer,
		reflect.TypeFor[int64]():            integer,
		reflect.TypeFor[[]byte]():           {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[manifests.Digest](): {Type: "string", Pattern: "^sha256:[0-9a-f]{64}$"},
		reflect.TypeFor[manifests.Raw](): {
			Type: "string", Pattern: "^([^%]|%[0-9A-F]{2})*$", Description: "Any bytes: % and each byte that is not UTF-8 are written as %XX.",
		},
		reflect.TypeFor[manifests.Outcome]():  enum(manifests.Outcomes()...),
		reflect.TypeFor[manifests.EvalType](): enum(manifests.PassAndFail, manifests.FailOnly),
		reflect.TypeFor[manifests.Status](): enum(
			manifests.Valid, manifests.GoldFails, manifests.PassesUnpatched, manifests.Flaky, manifests.Unvalidated),
		reflect.TypeFor[manifests.EntryType](): enum(manifests.File, manifests.Dir, manifests.Symlink, manifests.Fifo,
			manifests.CharDevice, manifests.BlockDevice, manifests.HardLink, manifests.Whiteout),
	}})
	if err != nil {
		t.Fatal(err)
	}
	tighten(s)
	s.Schema, s.Title = "https://json-schema.org/draft/2020-12/schema", string(f)
	s.Properties["format"] = &jsonschema.Schema{Const: new(any(f))}
	s.Properties["version"] = &jsonschema.Schema{Const: new(any(manifests.Version))}
	s.Required = append([]string{"format", "version"}, s.Required...)
	s.PropertyOrder = append([]string{"format", "version"}, s.PropertyOrder...)
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return append(data, '\n')
}

// tighten removes what the Go types allow and Encode never writes: null, and
// the header of a nested document.
func tighten(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if slices.Contains(s.Types, "array") {
		s.Type, s.Types = "array", nil
	}
	if s.Properties["format"] != nil {
		delete(s.Properties, "format")
		delete(s.Properties, "version")
		s.PropertyOrder = slices.DeleteFunc(s.PropertyOrder, func(name string) bool { return s.Properties[name] == nil })
	}
	tighten(s.Items)
	for _, p := range s.Properties {
		tighten(p)
	}
}

func TestSchemasAreCurrent(t *testing.T) {
	for f := range documents() {
		want := generateSchema(t, f)
		if *update {
			if err := os.WriteFile(schemaFile(f), want, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(schemaFile(f)); !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go test ./manifests -update", schemaFile(f))
		}
	}
	if files, _ := filepath.Glob("schemas/*.json"); len(files) != len(documents()) {
		t.Errorf("%d schemas for %d formats", len(files), len(documents()))
	}
}

func validate(t *testing.T, f manifests.Format, document string) error {
	t.Helper()
	data, err := os.ReadFile(schemaFile(f))
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	var value any
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(document), &value); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(value)
}

func TestEachDocumentFitsOnlyItsSchema(t *testing.T) {
	for f, doc := range documents() {
		for other := range documents() {
			if err := validate(t, other, string(encode(t, doc))); (err == nil) != (f == other) {
				t.Errorf("%s against the schema of %s: %v", f, other, err)
			}
		}
	}
	if err := validate(t, manifests.FormatRun, string(encode(t, new(manifests.Run)))); err != nil {
		t.Errorf("an empty run: %v", err)
	}
}

func TestSchemasRefuseWrongDocuments(t *testing.T) {
	for _, c := range []struct {
		format       manifests.Format
		old, changed string
	}{
		{manifests.FormatRun, `"version":1`, `"version":2`},
		{manifests.FormatRun, `,"version":1`, ``},
		{manifests.FormatRun, `"resolved"`, `"won"`},
		{manifests.FormatRun, `"attempt":1,`, ``},
		{manifests.FormatRun, `"attempt":1`, `"attempt":1,"version":1`},
		{manifests.FormatResult, `"grader":"sha256:`, `"grader":"sha256:0`},
		{manifests.FormatSuite, `"flaky"`, `"fine"`},
		{manifests.FormatTests, `["f"]`, `null`},
		{manifests.FormatListing, `%25`, `%`},
		{manifests.FormatListing, `"uid":1`, `"uid":-1`},
		{manifests.FormatSettings, `"cpus":2`, `"cpus":1e16`},
		{manifests.FormatGrader, `"name"`, `"extra":1,"name"`},
	} {
		wrong := strings.Replace(string(encode(t, documents()[c.format])), c.old, c.changed, 1)
		if validate(t, c.format, wrong) == nil {
			t.Errorf("%s accepts %s in place of %s", c.format, c.changed, c.old)
		}
	}
}
