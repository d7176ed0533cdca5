package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

const smallAir = `seconds = 20
[air]
channel = 6
network = [{name = "=cmd\u001b[2J", x = 5, stations = 6, radius = 10, load = 30}]
event = [
  {kind = "reactive", at = 5, seconds = 6, x = 9, level = -50, chance = 0.7},
  {kind = "deauth-flood", at = 16, seconds = 2, x = 3, rate = 100},
]
`

// airColumn returns one column of the CSV that a command prints.
func airColumn(t *testing.T, line, name string) (values []string) {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(mustType(t, line))).ReadAll()
	if err != nil || len(rows) < 2 || !slices.Contains(rows[0], name) {
		t.Fatalf("%s: no column %s: %v", line, name, err)
	}
	for _, row := range rows[1:] {
		values = append(values, row[slices.Index(rows[0], name)])
	}
	return values
}

func TestAirFromSimulationToOwnModel(t *testing.T) {
	t.Chdir(t.TempDir())
	putFile(t, "s.toml", smallAir)
	mustType(t, "sim s.toml -o out")
	if names := airColumn(t, "features frames out/air.pcap", "ssid"); !slices.Contains(names, `'=cmd\x1b[2J`) {
		t.Errorf("the network's name is not inert: %q", slices.Max(names))
	}
	if noise := airColumn(t, "features frames out/air.pcap", "noise_dbm"); slices.Max(noise) != "" {
		t.Error("an unknown noise is not empty")
	}
	if retries := airColumn(t, "features links out/air.pcap", "retries"); slices.Max(retries) < "0.5" {
		t.Errorf("no link retries more than %s", slices.Max(retries))
	}
	if !slices.Contains(airColumn(t, "features windows out/air.pcap", "condition"), "jammed") {
		t.Error("no window is jammed")
	}
	putFile(t, "t.csv", mustType(t, "features windows out/air.pcap --labels out/labels.csv"))
	mustType(t, "train t.csv --label label --method knn --holdout 0 -o own")
	for line, method := range map[string]string{"scan out/air.pcap": "by lsh", "scan out/air.pcap --model own": "by knn"} {
		report := mustType(t, line)
		if strings.Count(report, "Incident ") != 2 || !strings.Contains(report, "jamming, ") ||
			!strings.Contains(report, "wifi, deauth-flood") || !strings.Contains(report, method) || strings.Contains(report, "\x1b") {
			t.Errorf("%s:\n%s", line, report)
		}
	}
}
