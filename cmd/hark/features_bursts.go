package main

import (
	"math"

	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/pue"
	"github.com/hark/hark/features/burst"
)

func burstTable(config *engine.Config, out *csvWriter) {
	for _, name := range []string{"time", "sample_start", "sample_count", "modulation", "centre_hz", "carrier_offset_hz", "duration_s", "power_dbfs"} {
		out.Text(name)
	}
	for _, name := range burst.FeatureNames {
		out.Text(name)
	}
	out.Header("snar", "ber", "sinr_db", "bandwidth_hz", "symbol_rate", "data_rate", "spectral_efficiency", "fer", "pulse_s", "gap_s", "verdict", "score")
	floats := func(known bool, values ...float64) {
		for _, value := range values {
			if !known {
				value = math.NaN()
			}
			out.Float(value)
		}
	}
	config.Band.OnBurst = func(b *pue.Judged) {
		out.Time(b.Start)
		out.Int(b.SampleStart)
		out.Int(b.SampleCount)
		out.Text(b.Modulation.String())
		floats(true, math.Round(b.CarrierHz), b.CarrierHz-b.TunedHz, b.End.Sub(b.Start).Seconds(), b.PowerDB())
		floats(true, b.Features[:]...)
		floats(true, b.SNAR, significant(b.BER()), b.SINR, b.BandwidthHz)
		floats(b.SymbolRate > 0, b.SymbolRate, b.DataRate(), b.SpectralEfficiency(), significant(b.FER()))
		floats(b.Modulation == burst.OnOff, b.Pulse, b.Gap)
		out.Text(b.Class.String())
		floats(b.Primary != "", b.Score)
		out.End()
	}
}

// significant rounds a vanishing error rate to 0, which spares the table a long row of zeros.
func significant(rate float64) float64 {
	if rate < 1e-12 {
		return 0
	}
	return rate
}
