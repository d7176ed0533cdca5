package flow

import (
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/hark/hark/features/packet"
)

func TestFeaturesOfAKnownFlow(t *testing.T) {
	packets := append(handshake(), segment(10, Client, packet.PSH|ack, 101, 501, 100))
	for i := range 5 {
		packets = append(packets, segment(20+10*i, Server, ack, 501, 201, 1000))
	}
	packets = append(packets, segment(8060, Client, fin|ack, 201, 5501, 0), segment(8061, Server, fin|ack, 5501, 202, 0))
	features := Features(&flowsOf(StatsLimits, packets)[0])
	for name, want := range map[string]float64{
		"Flow Duration": 8_061_000, "Total Fwd Packets": 4, "Total Backward Packets": 7, "Total Length of Bwd Packets": 5000,
		"Fwd Packet Length Mean": 25, "Fwd Packet Length Std": 50, "Flow Bytes/s": 5100 / 8.061, "Flow IAT Max": 8e6, "Flow IAT Min": 1000,
		"Packet Length Variance": stat.Variance([]float64{0, 0, 0, 100, 1000, 1000, 1000, 1000, 1000, 0, 0}, nil), "Average Packet Size": 5100.0 / 11,
		"Fwd IAT Total": 8_060_000, "Fwd PSH Flags": 1, "Bwd PSH Flags": 0, "SYN Flag Count": 2, "FIN Flag Count": 2, "ACK Flag Count": 10,
		"Fwd Header Length": 80, "Down/Up Ratio": 1.75, "Bwd Avg Bytes/Bulk": 5000, "Bwd Avg Packets/Bulk": 5, "Bwd Avg Bulk Rate": 125_000,
		"Fwd Avg Bytes/Bulk": 0, "Subflow Bwd Bytes": 2500, "Init_Win_bytes_backward": 1000, "act_data_pkt_fwd": 1, "min_seg_size_forward": 20,
		"Active Max": 60_000, "Active Min": 1000, "Idle Mean": 8e6,
	} {
		if got := features[slices.Index(Columns[:], name)]; math.Abs(got-want) > 1e-9*want {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestFeaturesAreFiniteAndIgnoreTheClock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packets := datagrams(t)
		shifted, shift := slices.Clone(packets), time.Duration(rapid.Int64Range(-1e17, 1e17).Draw(t, "shift"))
		for i := range shifted {
			shifted[i].Time = shifted[i].Time.Add(shift)
		}
		flows, others := flowsOf(StatsLimits, packets), flowsOf(StatsLimits, shifted)
		for i := range flows {
			features := Features(&flows[i])
			if features != Features(&others[i]) || slices.ContainsFunc(features[:], func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
				t.Fatalf("flow %d: %v, and shifted %v", i, features, Features(&others[i]))
			}
		}
	})
}
