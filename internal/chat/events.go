package chat

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Event is a server-sent event, or a comment that keeps a connection open.
type Event struct {
	// Raw is its bytes, with the blank line that ends it.
	Raw        []byte
	Name, Data string
}

func (e Event) delta() gjson.Result {
	delta := first(gjson.Parse(e.Data), "choices.0.delta", "delta")
	if !delta.IsObject() {
		return delta
	}
	for _, path := range []string{"content", "reasoning_content", "reasoning", "tool_calls.0.function.arguments", "text", "thinking", "partial_json"} {
		if piece := delta.Get(path); piece.Str != "" {
			return piece
		}
	}
	return gjson.Result{}
}

// Delta returns the piece of text, reasoning or arguments that an event of any API adds to its answer.
func (e Event) Delta() string { return e.delta().Str }

// WithDelta returns an event that has a Delta, with another in its place.
func (e Event) WithDelta(piece string) Event {
	old := e.delta()
	return e.WithData(e.Data[:old.Index] + string(gjson.AppendJSONString(nil, piece)) + e.Data[old.Index+len(old.Raw):])
}

// WithData replaces the data of an event that has some. Its other lines are spelled as they were.
func (e Event) WithData(data string) Event {
	var raw []byte
	placed := false
	for line := range bytes.Lines(e.Raw) {
		end := len(bytes.TrimRight(line, "\r\n"))
		switch name, value := fieldOf(line, raw == nil); {
		case name != "data":
			raw = append(raw, line...)
		case !placed:
			label := line[:end-len(value)]
			if !bytes.Contains(label, []byte(":")) {
				label = slices.Concat(label, []byte(": "))
			}
			raw, placed = slices.Concat(raw, label, []byte(strings.ReplaceAll(data, "\n", "\ndata: ")), line[end:]), true
		}
	}
	return Event{raw, e.Name, data}
}

// Events yields each event as soon as r has all of it. Together they hold every byte, unless r fails.
func Events(r io.Reader) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		lines := bufio.NewReader(r)
		var raw []byte
		for {
			line, err := lines.ReadBytes('\n')
			if err != nil && err != io.EOF {
				yield(Event{}, err)
				return
			}
			raw = append(raw, line...)
			if len(raw) > 0 && (err != nil || len(bytes.TrimRight(line, "\r\n")) == 0) {
				if !yield(eventOf(raw), nil) {
					return
				}
				raw = nil
			}
			if err != nil {
				return
			}
		}
	}
}

// fieldOf splits a line of an event, whose first may start with a byte-order mark.
func fieldOf(line []byte, first bool) (name string, value []byte) {
	if first {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	field, value, _ := bytes.Cut(bytes.TrimRight(line, "\r\n"), []byte(":"))
	return string(field), bytes.TrimPrefix(value, []byte(" "))
}

func eventOf(raw []byte) Event {
	e := Event{Raw: raw}
	var data [][]byte
	first := true
	for line := range bytes.Lines(raw) {
		name, value := fieldOf(line, first)
		switch first = false; name {
		case "event":
			e.Name = string(value)
		case "data":
			data = append(data, value)
		}
	}
	e.Data = string(bytes.Join(data, []byte("\n")))
	return e
}
