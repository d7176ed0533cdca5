package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hark/hark/capture/sim/truth"
)

// BenchmarkLargeTable takes a table of the size of the Hadoop paper's largest through modified Tomek links and each
// of its classifiers. It needs GNU time. $HARK_LARGE_TABLE names a file in which to keep the table between runs,
// and $HARK_LARGE_SEED makes another.
func BenchmarkLargeTable(b *testing.B) {
	folder := b.TempDir()
	hark, path := filepath.Join(folder, "hark"), cmp.Or(os.Getenv("HARK_LARGE_TABLE"), filepath.Join(folder, "large.csv"))
	output(b, "go", "build", "-o", hark, ".")
	if _, err := os.Stat(path); err != nil {
		writeLargeTable(b, hark, folder, path)
	}
	for _, method := range []string{"nb", "knn", "svm"} {
		b.Run(method, func(b *testing.B) {
			// A child of this process would count this process's memory as its own.
			memory := filepath.Join(folder, "memory")
			for b.Loop() {
				var report struct {
					Distinct int `json:"distinct_rows"`
					Columns  []string
					Accuracy float64 `json:"balanced_accuracy"`
				}
				text, usage := output(b, "time", "-f", "%M", "-o", memory, hark, "train", path, "--benign", "benign", "--balance", "mtl", "--method", method,
					"--json", "-o", filepath.Join(folder, "model"))
				if err := json.Unmarshal(text, &report); err != nil || report.Distinct != largeRows || len(report.Columns) != len(largeColumns) {
					b.Fatalf("got %+v, %v", report, err)
				}
				peak, _ := os.ReadFile(memory)
				kilobytes, _ := strconv.ParseFloat(strings.TrimSpace(string(peak)), 64)
				b.ReportMetric(kilobytes/1024, "peak-MB")
				b.ReportMetric(float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9, "cpu-s")
				b.ReportMetric(report.Accuracy, "balanced-accuracy")
			}
		})
	}
}

const largeRows = 733_705

var largeColumns = []string{"Destination Port", "Protocol", "Flow Duration", "Total Fwd Packets", "Total Backward Packets",
	"Total Length of Fwd Packets", "Total Length of Bwd Packets", "Fwd Packet Length Max", "Bwd Packet Length Max", "Packet Length Mean",
	"Packet Length Std", "Flow Bytes/s", "Flow Packets/s", "Flow IAT Mean", "Flow IAT Std", "Flow IAT Max"}

func output(b *testing.B, name string, args ...string) ([]byte, *syscall.Rusage) {
	command := exec.Command(name, args...)
	command.Stderr = os.Stderr
	text, err := command.Output()
	if err != nil {
		b.Fatal(name, args, err)
	}
	return text, command.ProcessState.SysUsage().(*syscall.Rusage)
}

// writeLargeTable simulates traffic and keeps its first distinct flows. A flow to an attack's victim gets its kind as label.
func writeLargeTable(b *testing.B, hark, folder, path string) {
	output(b, hark, "sim", "testdata/large-table.toml", "--seed", cmp.Or(os.Getenv("HARK_LARGE_SEED"), "1"), "-o", folder)
	labels, err := truth.Load(filepath.Join(folder, "labels.csv"))
	if err != nil {
		b.Fatal(err)
	}
	text, _ := output(b, hark, "features", "flows", filepath.Join(folder, "traffic.pcap"))
	flows := csv.NewReader(bytes.NewReader(text))
	header, _ := flows.Read()
	table, seen := bytes.NewBufferString(strings.Join(largeColumns, ",")+",label\n"), map[string]bool{}
	for len(seen) < largeRows {
		flow, err := flows.Read()
		if err != nil {
			b.Fatalf("after %d distinct flows: %v", len(seen), err)
		}
		row, kind := "", "benign"
		for _, name := range largeColumns {
			row += flow[slices.Index(header, name)] + ","
		}
		server := netip.MustParseAddr(flow[slices.Index(header, "Destination IP")])
		if at := slices.IndexFunc(labels, func(l truth.Label) bool { return l.Victim == server.String() }); at >= 0 {
			kind = labels[at].Kind
		}
		if !seen[row] {
			seen[row] = true
			table.WriteString(row + kind + "\n")
		}
	}
	if err := os.WriteFile(path, table.Bytes(), 0o644); err != nil {
		b.Fatal(err)
	}
}
