package manifests

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field is a struct field as JSON sees it.
type field struct {
	name     string
	index    []int
	optional bool
	inHeader bool
	// lossy is set by the tag `utf8:"replace"`, on text that no input or result
	// digest covers. There, and in all that the field holds, a byte that is not
	// UTF-8 becomes U+FFFD, so that an odd error message cannot lose a result.
	lossy bool
}

var fieldCache sync.Map // reflect.Type to []field

// fieldsOf returns the fields of a struct type in canonical order.
func fieldsOf(t reflect.Type) []field {
	if fields, ok := fieldCache.Load(t); ok {
		return fields.([]field)
	}
	var fields []field
	for _, f := range reflect.VisibleFields(t) {
		if f.Anonymous {
			continue
		}
		name, option, _ := strings.Cut(f.Tag.Get("json"), ",")
		fields = append(fields, field{
			name:     name,
			index:    f.Index,
			optional: option == "omitempty" || option == "omitzero",
			inHeader: t.Field(f.Index[0]).Type == reflect.TypeFor[Header](),
			lossy:    f.Tag.Get("utf8") == "replace",
		})
	}
	slices.SortFunc(fields, func(a, b field) int { return compareUTF16(a.name, b.name) })
	fieldCache.Store(t, fields)
	return fields
}
