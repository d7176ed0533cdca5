package burst_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim/band"
	"github.com/hark/hark/features/burst"
)

// play returns what a simulated band sent, and the bursts found in it.
func play(t *testing.T, scene band.Scene, length time.Duration) (sent []band.Sent, found []burst.Burst) {
	source, err := band.New(scene, 1, 0, length)
	if err != nil {
		t.Fatal(err)
	}
	source.OnSent = func(s band.Sent) { sent = append(sent, s) }
	records, _ := capture.Collect(source)
	var data []byte
	for _, record := range records {
		data = append(data, record.Data...)
	}
	return sent, find(t, "ci8", scene.Rate, data, 1<<16)
}

func TestPacketsThatFollowCloselyAreHeardApart(t *testing.T) {
	for name, c := range map[string]struct {
		rateHz, spacingKHz, symbolRate, symbols, pause float64
		length                                         time.Duration
	}{
		"pauses of two to five rows":   {2.048e6, 650, 256e3, 1200, 200, 300 * time.Millisecond},
		"as narrow as a keyed carrier": {500e3, 40, 10e3, 300, 80, 2 * time.Second},
	} {
		scene := band.Scene{CentreMHz: centreHz / 1e6, Rate: c.rateHz}
		for i, modulation := range []string{"bpsk", "16qam", "gmsk"} {
			scene.Channels = append(scene.Channels, band.Channel{
				Modulation: modulation, KHz: float64(i-1)*c.spacingKHz + 15, SymbolRate: c.symbolRate, EbN0: 14, Symbols: c.symbols, Pause: c.pause,
			})
		}
		sent, found := play(t, scene, c.length)
		whole := 0
		for _, s := range sent {
			near := func(a, b int64) bool { return max(a-b, b-a) < s.Count/20 }
			if slices.ContainsFunc(found, func(b burst.Burst) bool {
				return s.LowHz < b.CarrierHz && b.CarrierHz < s.HighHz && near(b.SampleStart, s.Start) && near(b.SampleCount, s.Count)
			}) {
				whole++
			}
		}
		if 100*whole < 93*len(sent) || len(found) > len(sent) {
			t.Errorf("%s: of %d packets, %d were heard whole and alone, among %d bursts", name, len(sent), whole, len(found))
		}
	}
}

// Bursts that look like noise, as OFDM does, cannot be known for whole packets.
func TestBurstsHeardAsOneHaveTheirOwnPowers(t *testing.T) {
	const rateHz, period, pairs, noise, carriers = 1.024e6, 40_000, 8, 2.0, 64
	// The two of a pair are 0.9 ms apart. Levels are in steps of the converter.
	sent := []struct {
		from, to int
		level    float64
	}{{20_000, 25_000, 8}, {25_900, 30_900, 20}}
	random := rand.New(rand.NewPCG(1, 2))
	var data []byte
	for range pairs {
		var phases [carriers]float64
		for i := range period {
			sample := complex(noise*random.NormFloat64(), noise*random.NormFloat64())
			for _, s := range sent {
				for c := 0; c < carriers && s.from <= i && i < s.to; c++ {
					if i%256 == 0 || i == s.from {
						phases[c] = random.Float64()
					}
					sample += cmplx.Rect(s.level/math.Sqrt(carriers), 2*math.Pi*(phases[c]+float64(i*(c+20))/256))
				}
			}
			data = append(data, byte(int8(math.Round(real(sample)))), byte(int8(math.Round(imag(sample)))))
		}
	}
	found := find(t, "ci8", rateHz, data, 1<<16)
	if len(found) != pairs {
		t.Fatalf("%d pairs were heard as %d bursts", pairs, len(found))
	}
	for _, b := range found {
		for i, s := range sent {
			if got, want := 10*math.Log10(b.Halves[i].Power), 20*math.Log10(s.level/128); math.Abs(got-want) > 1 {
				t.Errorf("half %d of the %v burst at %d has %.1f dB, want %.1f", i, b.Modulation, b.SampleStart, got, want)
			}
		}
	}
}
