package published

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// object is a JSON object whose values have yet to be decoded.
type object map[string]json.RawMessage

// text decodes a file that may start with a byte order mark.
func text(data []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // decoders replace what is invalid
	return decoded
}

func (f *folder) readObject(name string) (object, error) {
	data, err := f.read(name, maxReportSize)
	if err != nil {
		return nil, err
	}
	var o object
	data = text(data)
	err = json.Unmarshal(data, &o)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%s:%d: invalid JSON: %w", f.show(name), 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	} else if err != nil || o == nil {
		return nil, fmt.Errorf("%s: want a JSON object, found %.40q", f.show(name), bytes.TrimSpace(data))
	}
	return o, nil
}

// get decodes the value of a key, if it is there.
func (o object) get(key string, into any, want string) error {
	if value, ok := o[key]; ok && json.Unmarshal(value, into) != nil {
		return fmt.Errorf("%.200s: want %s, found %.60q", key, want, value)
	}
	return nil
}

// isA reports whether a key's value opens with the given bracket.
func (o object) isA(key string, bracket byte) bool { return len(o[key]) > 0 && o[key][0] == bracket }

// keys names the first few.
func (o object) keys() string {
	const most = 8
	return fmt.Sprintf("%.60q", slices.Sorted(maps.Keys(o))[:min(most, len(o))])
}
