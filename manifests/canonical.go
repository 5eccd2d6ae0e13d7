package manifests

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxExact is the largest integer that RFC 8785 tells from its neighbours.
const maxExact = 1<<53 - 1

// encoder writes this package's types as RFC 8785 JSON, in one pass. A nil slice
// or map is written as an empty one, so that equal values have equal bytes.
//
// A value that the form cannot hold sets err, and is written exactly all the
// same: the result is then no JSON, but no other value gives those bytes.
type encoder struct {
	buf []byte
	err error
	// sink, if set, takes buf whenever that grows large.
	sink hash.Hash
	// at is the field being written.
	at field
}

// sinkSize keeps the buffer within the processor's cache.
const sinkSize = 32 << 10

var (
	digestType = reflect.TypeFor[Digest]()
	rawType    = reflect.TypeFor[Raw]()
)

func (e *encoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == rawType {
			e.text(Raw(v.String()).escaped())
		} else {
			e.text(v.String())
		}
	case reflect.Bool:
		e.buf = strconv.AppendBool(e.buf, v.Bool())
	case reflect.Int, reflect.Int32, reflect.Int64:
		e.integer(v.Int())
	case reflect.Uint32:
		e.integer(int64(v.Uint()))
	case reflect.Slice:
		e.slice(v)
	case reflect.Map:
		e.mapping(v)
	case reflect.Struct:
		if v.Type() == digestType {
			d, _ := reflect.TypeAssert[Digest](v)
			e.buf = append(hex.AppendEncode(append(e.buf, `"`+digestPrefix...), d.sum[:]), '"')
		} else {
			e.object(v, Header{})
		}
	default:
		panic("manifests: no canonical form for " + v.Type().String())
	}
}

// object writes a struct. A document gets the header h, whatever its own holds.
func (e *encoder) object(v reflect.Value, h Header) {
	outer, first := e.at, true
	e.buf = append(e.buf, '{')
	for _, f := range fieldsOf(v.Type()) {
		var value reflect.Value
		if f.inHeader {
			value = reflect.ValueOf(h).Field(f.index[1])
		} else {
			value = v.FieldByIndex(f.index)
		}
		if f.optional && isEmpty(value) {
			continue
		}
		if !first {
			e.buf = append(e.buf, ',')
		}
		first, e.at.name, e.at.lossy = false, f.name, f.lossy || outer.lossy
		e.buf = append(append(append(e.buf, '"'), f.name...), '"', ':')
		e.value(value)
	}
	e.buf, e.at = append(e.buf, '}'), outer
}

func isEmpty(v reflect.Value) bool {
	if k := v.Kind(); k == reflect.Slice || k == reflect.Map {
		return v.Len() == 0
	}
	return v.IsZero()
}

func (e *encoder) slice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		e.buf = append(base64.StdEncoding.AppendEncode(append(e.buf, '"'), v.Bytes()), '"')
		return
	}
	e.buf = append(e.buf, '[')
	for i := range v.Len() {
		if i > 0 {
			e.buf = append(e.buf, ',')
		}
		start := len(e.buf)
		e.value(v.Index(i))
		if size := len(e.buf) - start; e.sink == nil && cap(e.buf)-len(e.buf) < size {
			e.buf = slices.Grow(e.buf, len(e.buf)) // append alone grows a large buffer by a quarter
		} else if e.sink != nil && len(e.buf) > sinkSize {
			e.sink.Write(e.buf)
			e.buf = e.buf[:0]
		}
	}
	e.buf = append(e.buf, ']')
}

func (e *encoder) mapping(v reflect.Value) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return compareUTF16(a.String(), b.String()) })
	e.buf = append(e.buf, '{')
	for i, key := range keys {
		if i > 0 {
			e.buf = append(e.buf, ',')
		}
		lossy := e.at.lossy
		e.at.lossy = false // two keys must never become one
		e.text(key.String())
		e.buf, e.at.lossy = append(e.buf, ':'), lossy
		e.value(v.MapIndex(key))
	}
	e.buf = append(e.buf, '}')
}

// compareUTF16 is the order of keys in RFC 8785. It differs from bytewise order
// in that characters past U+FFFF come before U+E000.
func compareUTF16(a, b string) int {
	rank := func(c byte) int {
		if c == 0xEE || c == 0xEF { // these start U+E000 to U+FFFF, and nothing else
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return rank(a[i]) - rank(b[i])
		}
	}
	return len(a) - len(b)
}

func (e *encoder) integer(n int64) {
	if (n > maxExact || n < -maxExact) && e.err == nil {
		e.err = fmt.Errorf("%s: %d is past 2^53, where JSON loses digits", e.at.name, n)
	}
	e.buf = strconv.AppendInt(e.buf, n, 10)
}

func (e *encoder) text(s string) {
	if !utf8.ValidString(s) {
		if e.at.lossy {
			s = string([]rune(s))
		} else if e.err == nil {
			e.err = fmt.Errorf("%s: %.200q has bytes that are not UTF-8", e.at.name, s)
		}
	}
	buf, done := append(e.buf, '"'), 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		buf, done = append(buf, s[done:i]...), i+1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			buf = append(buf, '\\', `"\bfnrt`[short])
		} else {
			buf = fmt.Appendf(buf, `\u%04x`, c)
		}
	}
	e.buf = append(append(buf, s[done:]...), '"')
}
