package flow

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/pcap"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/features/packet"
)

// totals are the packets and payload bytes that each address and port sent to each other.
type totals map[string][2]int

func (t totals) add(packets, bytes int, ends ...string) {
	if key := strings.Join(ends, " "); packets > 0 {
		t[key] = [2]int{t[key][0] + packets, t[key][1] + bytes}
	}
}

func ourTotals(t *testing.T, path string) (sums totals, streams int) {
	source, err := input.Open([]string{path}, input.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	var decoder packet.Decoder
	var rows packet.Rows
	if err := capture.Each(source, func(r *capture.Record) error { decoder.Decode(&rows, r, 1); return nil }); err != nil {
		t.Fatal(err)
	}
	sums = totals{}
	for _, f := range flowsOf(StatsLimits, rows.Packets) {
		if f.Proto == packet.TCP {
			streams++
		} else if f.Proto != packet.UDP {
			continue
		}
		client, server, features := fmt.Sprint(f.Client, " ", f.ClientPort), fmt.Sprint(f.Server, " ", f.ServerPort), Features(&f)
		sums.add(int(features[1]), int(features[3]), f.Proto.String(), client, server)
		sums.add(int(features[2]), int(features[4]), f.Proto.String(), server, client)
	}
	return sums, streams
}

func tsharkTotals(t *testing.T, path string) (sums totals, streams int) {
	args := []string{"-n", "-r", path, "-Y", "(tcp or udp) and not icmp and not icmpv6", "-T", "fields", "-E", "occurrence=f"}
	for field := range strings.FieldsSeq("ip.src ipv6.src ip.dst ipv6.dst tcp.srcport tcp.dstport tcp.len tcp.stream udp.srcport udp.dstport udp.length") {
		args = append(args, "-e", field)
	}
	out, err := exec.CommandContext(t.Context(), "tshark", args...).Output()
	if err != nil {
		t.Fatal(err)
	}
	sums = totals{}
	for line := range strings.Lines(string(out)) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		number := func(at int) int { n, _ := strconv.Atoi(f[at]); return n }
		if f[4] != "" {
			streams = max(streams, number(7)+1)
			sums.add(1, number(6), "TCP", f[0]+f[1], f[4], f[2]+f[3], f[5])
		} else {
			sums.add(1, number(10)-8, "UDP", f[0]+f[1], f[8], f[2]+f[3], f[9])
		}
	}
	return sums, streams
}

func simulatedCapture(t *testing.T) string {
	scenario, err := sim.Load("bench-mixed")
	if err != nil {
		t.Fatal(err)
	}
	scenario.Seconds = 1
	source, _, err := scenario.Open(1)
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "simulated.pcap"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := pcap.Write(file, capture.LinkEthernet, source); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestCountsAgreeWithTshark(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("tshark is not installed")
	}
	paths := []string{simulatedCapture(t)}
	if data := os.Getenv("HARK_DATA"); data != "" {
		for _, name := range []string{"benign/ndpi-netflix.pcap", "benign/ndpi-reddit.pcap", "benign/nfstream-skype.pcap", "attack/pyflowmeter-slowloris.pcap", "attack/ndpi-synscan.pcap"} {
			paths = append(paths, filepath.Join(data, "net", name))
		}
	}
	for _, path := range paths {
		ours, ourStreams := ourTotals(t, path)
		theirs, theirStreams := tsharkTotals(t, path)
		t.Logf("%s: %d directions, %d TCP flows", filepath.Base(path), len(ours), ourStreams)
		if len(ours) != len(theirs) || ourStreams != theirStreams {
			t.Errorf("%s: tshark has %d directions and %d TCP streams", filepath.Base(path), len(theirs), theirStreams)
		}
		for key, want := range theirs {
			if ours[key] != want {
				t.Errorf("%s: %s: %v packets and bytes, tshark %v", filepath.Base(path), key, ours[key], want)
			}
		}
	}
}
