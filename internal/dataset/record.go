package dataset

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"reprise/manifests"
)

// record is a JSON object or a Parquet row. Its getters keep the first fault
// that they meet in err, so a caller checks once, at the end.
type record struct {
	at     position
	fields []field
	// key is the name that the record has in an enclosing object, if any.
	key string
	err error
}

type field struct {
	key   string
	value json.RawMessage
	at    position
}

// find returns the field with this key. Of several, the last counts, as in Python.
func (r *record) find(key string) (field, bool) {
	for _, f := range slices.Backward(r.fields) {
		if f.key == key {
			return f, true
		}
	}
	return field{at: r.at}, false
}

// has reports whether the field is there and not null.
func (r *record) has(key string) bool {
	f, ok := r.find(key)
	return ok && string(f.value) != "null"
}

func (r *record) failf(key, format string, args ...any) {
	if r.err == nil {
		f, _ := r.find(key)
		r.err = f.at.errorf(key, format, args...)
	}
}

// require returns the value of a field that must be there, and nil if it is not.
func (r *record) require(key string) json.RawMessage {
	f, ok := r.find(key)
	if !ok {
		r.failf(key, "missing; %s", r.keysFound())
	}
	return f.value
}

func (r *record) keysFound() string {
	const most = 30
	var keys []string
	for _, f := range r.fields[:min(most, len(r.fields))] {
		keys = append(keys, fmt.Sprintf("%.40q", f.key))
	}
	switch {
	case len(keys) == 0:
		return "no keys were found"
	case len(r.fields) > most:
		keys = append(keys, "...")
	}
	return "the keys found are " + strings.Join(keys, ", ")
}

// text returns a string that must be there and not be blank.
func (r *record) text(key string) string {
	value := r.require(key)
	if value == nil {
		return ""
	}
	s, err := exactString(value)
	if err != nil {
		r.failf(key, "%w", err)
	} else if strings.TrimSpace(s) == "" {
		r.failf(key, "it is empty")
	}
	return s
}

// id returns the instance id, which is empty unless it is usable.
func (r *record) id() string {
	id := r.key
	if id == "" || r.has("instance_id") {
		id = r.text("instance_id")
	}
	if err := manifests.CheckInstanceID(id); err != nil {
		r.failf("instance_id", "%w", err)
		return ""
	}
	return id
}

// patch returns a string's exact bytes. An absent or null one is empty.
func (r *record) patch(key string) []byte {
	if !r.has(key) {
		return nil
	}
	s, err := exactString(r.require(key))
	if err == nil {
		err = checkPatchSize(len(s))
	}
	if err != nil {
		r.failf(key, "%w", err)
	}
	if s == "" {
		return nil
	}
	return []byte(s)
}

func checkPatchSize(size int) error {
	if size > manifests.MaxPatchSize {
		return fmt.Errorf("the patch has %d bytes, over the limit of %d MiB", size, manifests.MaxPatchSize>>20)
	}
	return nil
}

// note returns a field that no verdict depends on. It may be absent, and a
// number, such as a version that a data frame has converted, stays as written.
func (r *record) note(key string) string {
	if !r.has(key) {
		return ""
	}
	var s string
	switch value := r.require(key); {
	case json.Unmarshal(value, &s) == nil:
	case value[0] == '[' || value[0] == '{':
		r.failf(key, "want a string, found %s", kind(value))
	default:
		s = string(value)
	}
	return s
}

// tests returns a list of test ids, written as a list or as JSON in a string.
func (r *record) tests(key string) []string {
	value := r.require(key)
	if value == nil {
		return nil
	}
	ids, err := testList(value)
	if err != nil {
		r.failf(key, "%w", err)
	}
	return ids
}

// unwrap returns the JSON inside a string, and any other value as it is.
func unwrap(value json.RawMessage) (json.RawMessage, error) {
	if value[0] != '"' {
		return value, nil
	}
	s, err := exactString(value)
	return json.RawMessage(s), err
}

func testList(value json.RawMessage) ([]string, error) {
	value, err := unwrap(value)
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if json.Unmarshal(value, &items) != nil || items == nil {
		return nil, fmt.Errorf("want a list of test ids, or a string that holds one as JSON; found %.60q", value)
	}
	ids := make([]string, len(items))
	for i, item := range items {
		if ids[i], err = exactString(item); err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return ids, nil
}
