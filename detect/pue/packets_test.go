package pue_test

import (
	"testing"
	"time"

	"github.com/hark/hark/capture/sim/band"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/pue"
	"github.com/hark/hark/features/burst"
)

func TestPacketsThatAreHeardAsOneAreNoEmulator(t *testing.T) {
	for _, modulation := range []string{"bpsk", "16qam", "gmsk"} {
		channel := band.Channel{Modulation: modulation, KHz: 60, SymbolRate: 64e3, EbN0: 15, Symbols: 300, Pause: 45}
		source, err := band.New(band.Scene{CentreMHz: 600, Rate: 512e3, Channels: []band.Channel{channel}}, 1, 0, 3*time.Second)
		if err != nil {
			t.Fatal(err)
		}
		var all, joined, flagged int
		var config engine.Config
		config.Band.PUE.Learn = time.Second
		config.Band.OnBurst = func(b *pue.Judged) {
			all++
			if b.End.Sub(b.Start) > 8*time.Millisecond {
				joined++
			}
			if b.Class != burst.Genuine {
				flagged++
			}
		}
		summary, err := engine.Analyse(t.Context(), source, config)
		if err != nil || joined < 10 || flagged > all/100 || summary.Incidents > 0 {
			t.Errorf("%s: of %d bursts, %d are joined and %d flagged; %d incidents: %v", modulation, all, joined, flagged, summary.Incidents, err)
		}
	}
}
