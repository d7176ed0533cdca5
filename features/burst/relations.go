package burst

import (
	"math"
	"strconv"

	"github.com/hark/hark/features/spectrum"
)

// PowerDB is the mean power in dB of full scale.
func (b *Burst) PowerDB() float64 { return spectrum.DB(b.Features[Power]) }

// Edges are the frequencies between which the burst lies.
func (b *Burst) Edges() (lowHz, highHz float64) {
	return b.CarrierHz - b.BandwidthHz/2, b.CarrierHz + b.BandwidthHz/2
}

// BER is the bit error rate that the paper derives from SNAR.
func (b *Burst) BER() float64 { return 0.5 * math.Erfc(math.Sqrt(math.Pow(10, b.SNAR/20))) }

// DataRate is in bits a second while the burst lasts, before any coding; 0 if unknown.
func (b *Burst) DataRate() float64 {
	if b.Modulation == QAM16 {
		return 4 * b.SymbolRate
	}
	return b.SymbolRate
}

// SpectralEfficiency is in bits a second per hertz; 0 if unknown.
func (b *Burst) SpectralEfficiency() float64 { return b.DataRate() / b.BandwidthHz }

// FER is the chance that the burst, as one frame without coding, holds a wrong bit; 0 if unknown.
// Its bit error rate is the textbook one for the modulation at the measured SINR.
func (b *Burst) FER() float64 {
	if b.SymbolRate == 0 {
		return 0
	}
	perBit := math.Pow(10, b.SINR/10) / b.SpectralEfficiency()
	var ber float64
	switch b.Modulation {
	case QAM16:
		ber = 0.375 * math.Erfc(math.Sqrt(0.4*perBit))
	case GMSK:
		ber = 0.5 * math.Erfc(math.Sqrt(0.68*perBit))
	case OnOff:
		ber = 0.5 * math.Exp(-perBit/2)
	default:
		ber = 0.5 * math.Erfc(math.Sqrt(perBit))
	}
	return -math.Expm1(b.DataRate() * b.End.Sub(b.Start).Seconds() * math.Log1p(-ber))
}

// Columns names the fields of Row.
func Columns() []string {
	columns := []string{"time", "sample_start", "sample_count", "modulation", "centre_hz", "carrier_offset_hz", "duration_s", "power_dbfs"}
	columns = append(columns, FeatureNames[:]...)
	return append(columns, "snar", "ber", "sinr_db", "bandwidth_hz",
		"symbol_rate", "data_rate", "spectral_efficiency", "fer", "pulse_s", "gap_s")
}

// Row spells the burst for a CSV file. What the burst does not show is empty.
func (b *Burst) Row() []string {
	row := []string{
		b.Start.String(), strconv.FormatInt(b.SampleStart, 10), strconv.FormatInt(b.SampleCount, 10), b.Modulation.String(),
		strconv.FormatFloat(b.CarrierHz, 'f', 1, 64), strconv.FormatFloat(b.CarrierHz-b.TunedHz, 'f', 1, 64),
	}
	add := func(known bool, values ...float64) {
		for _, value := range values {
			if row = append(row, ""); known {
				row[len(row)-1] = strconv.FormatFloat(value, 'g', 6, 64)
			}
		}
	}
	add(true, b.End.Sub(b.Start).Seconds(), b.PowerDB())
	add(true, b.Features[:]...)
	add(true, b.SNAR, b.BER(), b.SINR, b.BandwidthHz)
	add(b.SymbolRate > 0, b.SymbolRate, b.DataRate(), b.SpectralEfficiency(), b.FER())
	add(b.Modulation == OnOff, b.Pulse, b.Gap)
	return row
}
