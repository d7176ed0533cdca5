package burst

import "time"

// leastPause is the shortest silence that parts two transmissions.
const leastPause = 400 * time.Microsecond

// wholePacket reports whether the burst just measured is a coherent one that stops at full strength, as a fade does not.
func (m *meter) wholePacket(b *Burst) bool {
	// A lone pulse may pass for BPSK, but only of a few symbols.
	const leastSymbols = 64
	count := len(m.power)
	if !b.Modulation.Coherent() || b.SymbolRate*float64(count)/m.rateHz < leastSymbols || count < fadeSamples {
		return false
	}
	return 1+mean(m.power[count-fadeSamples:]) > (1+m.noise)/2 // m.power is centred on 1
}

// Half is one of two transmissions that came too close together for the finder to part them.
type Half struct {
	// From and To are shares of the burst's length. Power is as in its Features.
	From, To, Power float64
}

// halves finds the longest silence within the burst just measured. Without one it returns zeros.
func (m *meter) halves(b *Burst) (halves [2]Half) {
	if b.Modulation == OnOff {
		return halves
	}
	m.power = m.samples.Power(m.power)
	// The silence is the stretch that lies furthest below a level between the noise and the mean, by Kadane's algorithm.
	level := float32(min(4*m.noise, (1+m.noise)/2))
	var sum, deepest float32
	var begun, from, to int
	for i, power := range m.power {
		if sum <= 0 {
			sum, begun = 0, i
		}
		sum += level - power
		if sum > deepest {
			deepest, from, to = sum, begun, i+1
		}
	}
	count := len(m.power)
	if float64(to-from) < leastPause.Seconds()*m.rateHz || min(from, count-to) < minMeasured {
		return halves
	}
	return [2]Half{
		{0, float64(from) / float64(count), mean(m.power[:from]) * b.Features[Power]},
		{float64(to) / float64(count), 1, mean(m.power[to:]) * b.Features[Power]},
	}
}
