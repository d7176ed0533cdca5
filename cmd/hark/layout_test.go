package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// TestImportsRunOneWay holds cmd → tui → detect → features → capture, and keeps the detectors apart.
func TestImportsRunOneWay(t *testing.T) {
	layers := []string{"capture", "features", "detect", "tui", "cmd"}
	detectors := []string{"jamming", "wifi", "cluster", "spectral", "pue", "ddos", "botnet"}
	isDetector := func(path []string) bool {
		return path[0] == "detect" && len(path) > 1 && slices.Contains(detectors, path[1])
	}
	checked := 0
	err := fs.WalkDir(os.DirFS("../.."), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || strings.HasPrefix(name, ".") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := strings.Split(name, "/")
		if !slices.Contains(layers, from[0]) {
			t.Errorf("%s is outside the five folders", name)
		}
		for _, spec := range file.Imports {
			path, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/hark/hark/")
			if !ours {
				continue
			}
			checked++
			to := strings.Split(path, "/")
			if slices.Index(layers, to[0]) > slices.Index(layers, from[0]) || isDetector(from) && isDetector(to) && from[1] != to[1] {
				t.Errorf("%s imports %s", name, path)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
