package dataset

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"reprise/manifests"
)

func TestPredictionShapes(t *testing.T) {
	const patch = "```diff\r\n+é\ufffd \\ud800 NaN\x00"
	a := object{"instance_id": "a", "model_name_or_path": "m", "model_patch": patch, "usage": object{"cost": 1}}
	b := object{"instance_id": "b", "model_patch": nil}
	both := []Prediction{{"a", "m", []byte(patch)}, {InstanceID: "b"}}
	for shape, c := range map[string]struct {
		text string
		want []Prediction
	}{
		"lines":         {compact(a) + "\n" + compact(b) + "\n", both},
		"one line":      {compact(a), both[:1]},
		"list":          {indented([]any{a, b}), both},
		"keyed":         {indented(object{"a": a, "b": b}), both},
		"keyed, no id":  {compact(object{"a": a, "b": object{"model_patch": ""}}), both},
		"keyed by rank": {compact(object{"0": a, "1": b}), both},
		"Infinity":      {strings.Replace(compact(a), `"cost":1`, `"cost":-Infinity`, 1), both[:1]},
		"escaped pair":  {`{"instance_id": "a", "model_patch": "\ud83d\udc1b\ufffd"}`, []Prediction{{"a", "", []byte("🐛\ufffd")}}},
	} {
		for form, text := range savedForms(c.text) {
			got, duplicates, _, err := ReadPredictions(write(t, "preds.txt", text))
			if err != nil || duplicates != nil || !reflect.DeepEqual(got, c.want) {
				t.Errorf("%s, %s: got %q, %q, %v", shape, form, got, duplicates, err)
			}
		}
	}
}

func TestLastDuplicateWins(t *testing.T) {
	text := `{"a": {"model_patch": "1"}, "b": {"model_patch": "2"}, "a": {"model_patch": "3"}, "c": {"instance_id": "a", "model_patch": "4"}}`
	got, duplicates, _, err := ReadPredictions(write(t, "preds", text))
	want := []Prediction{{"a", "", []byte("4")}, {"b", "", []byte("2")}}
	if err != nil || !reflect.DeepEqual(got, want) || !slices.Equal(duplicates, []string{"a"}) {
		t.Errorf("got %q, %q, %v", got, duplicates, err)
	}
}

func TestMalformedPredictions(t *testing.T) {
	const good = `{"instance_id": "a", "model_patch": ""}` + "\n"
	withPatch := func(value string) string { return good + `{"instance_id": "b", "model_patch": ` + value + "}" }
	for _, c := range []struct{ text, want string }{
		{"\n", "preds: it has no predictions"},
		{"diff --git a/x b/x\n", `preds:1: want a JSON object or list, found "diff --git`},
		{good + `{"instance_id": "b", "mod`, "preds:2: invalid JSON"},
		{good + `{"id": "b", "diff": ""}`, `preds:2: instance_id: missing; the keys found are "id", "diff"`},
		{good + `{"instance_id": "b", "patch": ""}`, `preds:2: model_patch: missing; the keys found are "instance_id", "patch"`},
		{"[\n" + good + ",\nnull]", "preds:4: want an object, found null"},
		{"{\"a\": {\"model_patch\": \"\"},\n\"b\": \"diff\"}", "preds:2: want an object, found a string"},
		{`{"a b": {"model_patch": ""}}`, `preds:1: instance_id: "a b" is not an instance id`},
		{withPatch("false"), "preds:2: model_patch: want a string, found false"},
		{withPatch("\"caf\xe9\""), "preds:2: model_patch: it has bytes that are not UTF-8"},
		{"\ufeff" + withPatch("\"caf\xe9\""), "preds:2: model_patch: it has bytes that are not UTF-8"},
		{withPatch(`"caf\udce9"`), `preds:2: model_patch: it has the escape \udce9`},
		{withPatch(`"` + strings.Repeat("x", manifests.MaxPatchSize+1) + `"`), "preds:2: model_patch: the patch has 67108865 bytes, over the limit of 64 MiB"},
	} {
		_, _, err := ParsePredictions("preds", []byte(c.text))
		wantError(t, err, c.want)
	}
}

func FuzzPredictions(f *testing.F) {
	f.Add([]byte(`{"instance_id": "a", "model_patch": "\ud83d\udc1b"}` + "\n" + `{"instance_id": "a", "model_patch": NaN}`))
	f.Add([]byte(`{"a": {"model_patch": null, "model_name_or_path": "m"}}`))
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		preds, _, err := ParsePredictions("preds", data)
		if err != nil {
			wantError(t, err, "preds:")
		}
		for _, p := range preds {
			must(t, manifests.CheckInstanceID(p.InstanceID))
		}
	})
}
