package vec

import "math"

const (
	// Largest bounds the numbers that a Scaling takes, so that their squares stay finite.
	Largest = 1e38
	// farthest bounds a standardised value, so that one wild number cannot overflow a learner.
	farthest = 1000
)

// Scaling compresses numbers and then standardises them.
type Scaling struct{ Knee, Mean, Deviation float64 }

// Compress returns sign(x)·ln(1 + |x|/knee), or x for a knee of 0.
func Compress(x, knee float64) float64 {
	if knee == 0 {
		return x
	}
	return math.Copysign(math.Log(1+math.Abs(x)/knee), x)
}

// Of returns the scaled form of one number.
func (s Scaling) Of(x float64) float32 {
	return float32(max(-farthest, min((Compress(x, s.Knee)-s.Mean)/s.Deviation, farthest)))
}

// Apply sets dst[i] to Of(x[i]), and reports whether all of x lies within ±Largest. For any other element, such as
// NaN, the result has no meaning.
func (s Scaling) Apply(dst []float32, x []float64) bool { return standardise(dst, x[:len(dst)], s) }
