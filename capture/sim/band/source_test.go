package band_test

import (
	"bytes"
	"math"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim/band"
)

func generate(t *testing.T, scene band.Scene, seed uint64) (data []byte, sent []band.Sent) {
	t.Helper()
	source, err := band.New(scene, seed, 0, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	source.OnSent = func(s band.Sent) { sent = append(sent, s) }
	records, _ := capture.Collect(source)
	for _, record := range records {
		data = append(data, record.Data...)
	}
	return data, sent
}

func energy(data []byte) (sum float64) {
	for _, b := range data {
		sum += float64(int8(b)) * float64(int8(b))
	}
	return sum
}

func TestBurstsHaveTheEbN0Asked(t *testing.T) {
	for modulation, bits := range map[string]float64{"bpsk": 1, "16qam": 4, "gmsk": 1, "ook": 1} {
		scene := band.Scene{CentreMHz: 600, Rate: 200e3, Channels: []band.Channel{{Modulation: modulation, KHz: 30, SymbolRate: 23e3, EbN0: 12}}}
		data, sent := generate(t, scene, 1)
		var inside, samples float64
		for _, s := range sent {
			inside, samples = inside+energy(data[2*s.Start:2*(s.Start+s.Count)]), samples+float64(s.Count)
		}
		noise := (energy(data) - inside) / (scene.Rate - samples)
		if got := 10 * math.Log10((inside/samples-noise)/noise*scene.Rate/23e3/bits); math.Abs(got-12) > 0.2 {
			t.Errorf("%s: Eb/N0 is %.2f dB", modulation, got)
		}
		again, _ := generate(t, scene, 1)
		if other, _ := generate(t, scene, 2); !bytes.Equal(data, again) || bytes.Equal(data, other) {
			t.Errorf("%s: the bytes do not follow the seed", modulation)
		}
	}
}

func TestWildScenesAreRefused(t *testing.T) {
	for _, change := range []func(*band.Scene){
		func(s *band.Scene) { s.Rate = math.NaN() },
		func(s *band.Scene) { s.Channels[0].SymbolRate = 0 },
		func(s *band.Scene) { s.Channels[0].Symbols = 1e12 },
		func(s *band.Scene) { s.Channels[0].KHz = 5000 },
		func(s *band.Scene) { s.Channels[0].Emulators = []band.Emulator{{Share: 1, Modulation: "ofdm"}} },
		func(s *band.Scene) { s.Jammers = []band.Jammer{{Kind: "tone", From: 5, To: 1}} },
	} {
		scene := band.Paper(10)
		change(&scene)
		if _, err := band.New(scene, 1, 0, time.Second); err == nil {
			t.Errorf("accepted %+v", scene)
		}
	}
}
