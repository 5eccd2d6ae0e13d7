package dataset

import (
	"fmt"
	"slices"

	"reprise/manifests"
)

// Prediction is a model's patch for one instance.
type Prediction struct {
	InstanceID string
	// Model is empty when the file names none.
	Model string
	// Patch is exactly as the file has it. A null patch is empty.
	Patch []byte
}

// ReadPredictions reads JSONL, a JSON list, or a JSON object keyed by instance
// id, whatever the file is called. Predictions are in the order in which their
// ids first appear. Of several for one id the last wins, and duplicates names
// that id once. Any malformed prediction is an error for the whole file, since
// leaving it out would change the score.
func ReadPredictions(path string) (preds []Prediction, duplicates []string, from manifests.Source, err error) {
	data, err := readFile(path, maxFileSize)
	if err != nil {
		return nil, nil, from, err
	}
	preds, duplicates, err = ParsePredictions(path, data)
	return preds, duplicates, source(path, data), err
}

// ParsePredictions is [ReadPredictions] for a file that has been read. Errors call it path.
func ParsePredictions(path string, data []byte) (preds []Prediction, duplicates []string, err error) {
	records, err := jsonRecords(path, data)
	if err == nil && len(records) == 1 && isKeyed(records[0]) {
		records, err = keyedRecords(records[0])
	}
	if err != nil {
		return nil, nil, err
	}
	if len(records) == 0 {
		return nil, nil, fmt.Errorf("%s: it has no predictions", path)
	}
	index, count := map[string]int{}, map[string]int{}
	for _, r := range records {
		p := Prediction{InstanceID: r.id(), Model: r.note("model_name_or_path"), Patch: r.patch("model_patch")}
		if r.require("model_patch"); r.err != nil {
			return nil, nil, r.err
		}
		switch count[p.InstanceID]++; count[p.InstanceID] {
		case 1:
			index[p.InstanceID] = len(preds)
			preds = append(preds, p)
		case 2:
			duplicates = append(duplicates, p.InstanceID)
		}
		preds[index[p.InstanceID]] = p
	}
	return preds, duplicates, nil
}

// isKeyed tells an object of predictions from one prediction.
func isKeyed(r *record) bool {
	return !r.has("instance_id") && !r.has("model_patch") &&
		slices.ContainsFunc(r.fields, func(f field) bool { return f.value[0] == '{' })
}

// keyedRecords returns the values of an object. A key stands in for a missing
// instance_id; where there is one, it counts, as it does officially.
func keyedRecords(object *record) ([]*record, error) {
	records, err := collect(object.at.file, slices.Values(object.fields))
	for i, r := range records {
		r.key = object.fields[i].key
	}
	return records, err
}
