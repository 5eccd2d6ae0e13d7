package manifests

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Raw is a string of any bytes, such as a file name. JSON holds only UTF-8, so
// there "%" and each byte that is not UTF-8 are written as "%XX".
type Raw string

// MarshalText implements encoding.TextMarshaler.
func (r Raw) MarshalText() ([]byte, error) { return []byte(r.escaped()), nil }

func (r Raw) escaped() string {
	s := string(r)
	if utf8.ValidString(s) && !strings.Contains(s, "%") {
		return s
	}
	var out []byte
	for len(s) > 0 {
		c, size := utf8.DecodeRuneInString(s)
		if c == '%' || c == utf8.RuneError && size == 1 {
			out = fmt.Appendf(out, "%%%02X", s[0])
		} else {
			out = append(out, s[:size]...)
		}
		s = s[size:]
	}
	return string(out)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Raw) UnmarshalText(text []byte) error {
	s, err := url.PathUnescape(string(text))
	*r = Raw(s)
	return err
}
