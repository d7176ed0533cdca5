package main

import (
	"net"
	"strings"
	"testing"

	"github.com/hark/hark/cmd/internal/cli"
)

func TestFaultsBeforeTheJob(t *testing.T) {
	t.Setenv("SPARK_REMOTE", "")
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	silent, closed := listen(), listen()
	closed.Close()
	addresses := strings.NewReplacer("SILENT", silent.Addr().String(), "CLOSED", closed.Addr().String())
	for _, c := range []struct {
		line, want string
		status     int
	}{
		{"scan main.go", "--remote takes the address", 2},
		{"scan main.go --remote spark://CLOSED/;token=secret", "--remote takes the address", 2},
		{"scan main.go --remote sc://CLOSED/;token=secret", "cannot reach Spark Connect at CLOSED", 1},
		{"train main.go --remote sc://CLOSED", "connection refused", 1},
		{"train main.go --remote sc://SILENT", "cannot reach Spark Connect at SILENT: no answer", 1},
		{"train hdfs://CLOSED/a.csv --remote sc://CLOSED", "cannot reach hdfs://CLOSED", 1},
		{"scan hdfs://SILENT/a hdfs://SILENT/b --remote sc://CLOSED", "cannot reach hdfs://SILENT: no answer", 1},
		{"scan missing.pcap --remote sc://CLOSED", "missing.pcap: no such file", 1},
		{"train main.go --remote sc://CLOSED --method magic", "--method takes", 2},
		{"train main.go --remote sc://CLOSED -o hdfs://CLOSED/model", "-o takes a file on this machine", 2},
	} {
		if testing.Short() && strings.Contains(c.line, "SILENT") {
			continue
		}
		var out strings.Builder
		root := newRoot()
		root.SetArgs(strings.Fields(addresses.Replace(c.line)))
		root.SetErr(&out)
		if status := cli.Execute(t.Context(), root); status != c.status || !strings.Contains(out.String(), addresses.Replace(c.want)) || strings.Contains(out.String(), "secret") {
			t.Errorf("%s: status %d: %s", c.line, status, &out)
		}
	}
}
