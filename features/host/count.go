package host

import (
	"math"
	"math/bits"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// Sketch estimates how many distinct addresses it was given, to about 5%: HyperLogLog (Flajolet et al. 2007).
type Sketch [512]uint8

// Add counts an address.
func (s *Sketch) Add(addr packet.Addr) {
	digest := addr.Digest()
	register := &s[digest%uint64(len(s))]
	*register = max(*register, uint8(bits.LeadingZeros64(digest))+1)
}

// Merge adds all that another sketch was given.
func (s *Sketch) Merge(other *Sketch) {
	for i := range s {
		s[i] = max(s[i], other[i])
	}
}

// Count is the estimate.
func (s *Sketch) Count() uint64 {
	const m = float64(len(s))
	var sum, empty float64
	for _, register := range s {
		sum += 1 / float64(uint64(1)<<min(register, 63))
		if register == 0 {
			empty++
		}
	}
	estimate := 0.7213 / (1 + 1.079/m) * m * m / sum
	if estimate <= 2.5*m && empty > 0 {
		estimate = m * math.Log(m/empty)
	}
	return uint64(math.Round(estimate))
}

// A tally is mostly empty, so that few values meet another in their slot.
const tallyBits, tallySlots = 10, 1 << 10

// tally counts the values of one field over at most 128 items.
type tally struct {
	values [tallySlots]uint64
	counts [tallySlots]uint8
	// distinct is the number of values, most the count of the commonest, and top an item that has it.
	distinct, most, top int
}

// count tallies a field of n items.
func (t *tally) count(n int, field func(item int) uint64) *tally {
	t.counts, t.distinct, t.most, t.top = [tallySlots]uint8{}, 0, 0, 0
	for item := range n {
		value := field(item)
		at := t.place(value)
		if t.counts[at] == 0 {
			t.values[at] = value
			t.distinct++
		}
		t.counts[at]++
		if int(t.counts[at]) > t.most {
			t.most, t.top = int(t.counts[at]), item
		}
	}
	return t
}

func (t *tally) place(value uint64) uint64 {
	at := value * 0x9e3779b97f4a7c15 >> (64 - tallyBits)
	for t.counts[at] != 0 && t.values[at] != value {
		at = (at + 1) % tallySlots
	}
	return at
}

func (t *tally) of(value uint64) int { return int(t.counts[t.place(value)]) }

// horizons are the stretches over which a source's behaviour is weighed.
var horizons = [...]time.Duration{10 * time.Second, time.Minute, time.Hour}

// fading counts acts, and those of them that went well, over each horizon. Older ones fade exponentially.
type fading struct {
	acts, good [len(horizons)]float32
	faded      capture.Time
	total      float64 // acts since the last pause of some minutes, unfaded
}

func (f *fading) add(now capture.Time, acts, good float32) {
	if elapsed := now.Sub(f.faded); elapsed >= time.Second {
		for i, horizon := range horizons {
			kept := float32(math.Exp(-min(float64(elapsed)/float64(horizon), 40)))
			f.acts[i], f.good[i] = faint(f.acts[i]*kept), faint(f.good[i]*kept)
		}
		f.faded = now
		if f.acts[1] < 0.05 {
			f.total = 0
		}
	}
	f.total += float64(acts)
	for i := range horizons {
		f.acts[i] += acts
		f.good[i] += good
	}
}

// faint rounds to zero what has faded away, before it becomes a slow denormal number.
func faint(x float32) float32 {
	if x < 1e-3 {
		return 0
	}
	return x
}

// goodShare is the share of acts that went well, over the shortest horizon that covers a span.
func (f *fading) goodShare(span time.Duration) float32 {
	i := 0
	for i < len(horizons)-1 && horizons[i] < span {
		i++
	}
	return min(f.good[i]/max(f.acts[i], 1), 1)
}

// share is part/whole within 0..1, and 0 of nothing.
func share[N int | uint32 | uint64](part, whole N) float32 {
	return min(float32(part)/float32(max(whole, 1)), 1)
}

// magnitude is log10(1+x): counts and sizes span decades.
func magnitude[N int | uint32 | float32 | float64](x N) float32 {
	return float32(math.Log10(1 + float64(x)))
}

// spread gives the mean of n sizes, and their mean deviation from it as a share of it.
func spread(n int, size func(item int) float32) (mean, deviation float32) {
	for item := range n {
		mean += size(item)
	}
	mean /= float32(max(n, 1))
	for item := range n {
		deviation += max(size(item)-mean, mean-size(item))
	}
	return mean, min(deviation/max(mean*float32(n), 1), 1)
}
