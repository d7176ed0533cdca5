package tui

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hark/hark/tui/theme"
)

var update = flag.Bool("update", false, "rewrite the golden screens")

func TestGoldenScreens(t *testing.T) {
	line := office(t)
	for _, screen := range []struct {
		name, keys string
		theme      theme.Theme
	}{
		{name: "overview"}, {name: "incidents", keys: "2 down"}, {name: "radio", keys: "3"}, {name: "flows", keys: "6 tab"},
		{name: "explain", keys: "down enter"}, {name: "mutes", keys: "m"}, {name: "help", keys: "?"},
		{name: "start", keys: "g"}, {name: "ascii", theme: theme.Theme{ASCII: true}},
	} {
		for _, size := range [][2]int{{80, 24}, {160, 45}} {
			name := fmt.Sprintf("%s-%dx%d", screen.name, size[0], size[1])
			t.Run(name, func(t *testing.T) {
				u := open(Options{Timeline: line, Theme: screen.theme}, size[0], size[1])
				u.cursor.seek(44 * time.Second)
				got, path := u.wait(pollEvery).press(screen.keys).text()+"\n", filepath.Join("testdata", name+".txt")
				if *update {
					if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
						t.Fatal(err)
					}
				}
				if want, err := os.ReadFile(path); err != nil || got != string(want) {
					t.Errorf("differs from %s (%v); if that is meant, run go test ./tui -update\n%s", path, err, got)
				}
			})
		}
	}
}
