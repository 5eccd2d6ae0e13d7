package gateway

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/internal/chat"
)

// Masking keeps a text's lines, and a request keeps its identity when its JSON gets more space.
func FuzzMasked(f *testing.F) {
	f.Add(`{"messages":[{"role":"tool","content":"{\"exit_code\":0,\"duration_seconds\":1.5,\"output\":\"=== 1 passed in 0.1s ===\\n/tmp/tmpabcdefgh \\udc80\"}"}]}`)
	f.Add(`{"messages":[{"role":"user","content":[{"type":"tool_result","content":[{"text":"real\t0m1.000s\n<A at 0x7f0000000000>"}]}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		if masked := maskText(body); strings.Count(masked, "\n") != strings.Count(body, "\n") {
			t.Errorf("masked as %q", masked)
		}
		identify := func(body string) identity {
			return masker{}.identify(&request{target: "POST /v1/messages", body: []byte(body)})
		}
		plain, spaced := identify(body), identify(body+" ")
		if _, err := chat.Parts([]byte(body)); plain.exact == spaced.exact || (plain.masked == spaced.masked) != (err == nil) {
			t.Errorf("it is %v, and with a space %v", plain, spaced)
		}
		splice, middle := spliceOf([]byte(body), []byte(maskText(body)))
		if got := body[:splice.Head] + string(middle) + body[len(body)-splice.Tail:]; got != maskText(body) {
			t.Errorf("spliced as %q", got)
		}
	})
}

// Taking usage out of an event leaves valid JSON with all else in it.
func FuzzStream(f *testing.F) {
	f.Add("data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}],\"usage\":null}\n\ndata: {\"usage\":{\"prompt_tokens\":1}}\n\ndata: [DONE]\n\n")
	f.Add("data: {\"usage\" : null , \"id\":1}\r\n\r\n")
	f.Add(": {\"id\":1,\"usage\":null}\ndata\ndata: {\"id\":1,\"usage\":null}\ndata:\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		for e := range chat.Events(strings.NewReader(stream)) {
			var want map[string]any
			if left := withoutUsage(e); left != nil && json.Unmarshal([]byte(e.Data), &want) == nil {
				for after := range chat.Events(strings.NewReader(string(left))) {
					var got map[string]any
					err := json.Unmarshal([]byte(after.Data), &got)
					delete(got, "usage")
					if delete(want, "usage"); err != nil || !reflect.DeepEqual(got, want) {
						t.Errorf("%q became %q", e.Raw, left)
					}
				}
			}
		}
	})
}

// Each price that is read is an amount, and a list reads the same with a byte-order mark.
func FuzzPrices(f *testing.F) {
	f.Add("m: {input: 3, output: $15.0, cache_read: 3e-1, up_to: 200000}\n")
	f.Add(`{"m":{"input_cost_per_token":3e-06,"output_cost_per_token":1.5e-05,"input_cost_per_token_above_200k_tokens":1}}`)
	f.Fuzz(func(t *testing.T, text string) {
		prices, err := readPrices(strings.NewReader(text))
		if err != nil {
			return
		}
		for model, p := range prices {
			if p.Input.Rat() == nil || p.Output.Rat() == nil || p.UpTo < 0 {
				t.Errorf("%q costs %+v", model, p)
			}
		}
		marked := slices.ContainsFunc([]string{"\ufeff", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return strings.HasPrefix(text, mark) })
		if again, err := readPrices(strings.NewReader("\ufeff" + text)); !marked && !reflect.DeepEqual(again, prices) {
			t.Errorf("with a mark, %v became %v, %v", prices, again, err)
		}
	})
}
