// Package demo holds a benchmark of two instances that needs only a shell.
package demo

import (
	"embed"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed example
var example embed.FS

// predictions gives each model's patch file for each instance.
var predictions = map[string][][2]string{
	"good": {{"leap-year", "leap-year.gold.diff"}, {"short-months", "short-months.gold.diff"}},
	"bad":  {{"leap-year", "leap-year.bad.diff"}, {"short-months", "short-months.gold.diff"}},
}

// Write puts the benchmark in an empty folder: suite.yaml with its patches, the
// OCI layouts image and rebuilt, and the predictions good.jsonl and bad.jsonl.
func Write(dir string) error {
	tree, err := fs.Sub(example, "example")
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, tree); err != nil {
		return err
	}
	for release, name := range []string{"image", "rebuilt"} {
		if err := writeImage(dir, name, release); err != nil {
			return err
		}
	}
	for model := range predictions {
		if err := writePredictions(dir, model); err != nil {
			return err
		}
	}
	return nil
}

func writePredictions(dir, model string) error {
	var lines []byte
	for _, p := range predictions[model] {
		patch, err := os.ReadFile(filepath.Join(dir, p[1]))
		if err != nil {
			return err
		}
		line, err := json.Marshal(map[string]string{"instance_id": p[0], "model_name_or_path": model, "model_patch": string(patch)})
		if err != nil {
			return err
		}
		lines = append(append(lines, line...), '\n')
	}
	return os.WriteFile(filepath.Join(dir, model+".jsonl"), lines, 0o644)
}
