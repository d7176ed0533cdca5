// Package vec holds the float32 vector kernels that the features and the
// learners share. Each kernel has a plain Go form and, on amd64 with AVX2 and
// FMA, a generated one; the purego build tag leaves the latter out. The two
// differ by rounding only. No kernel allocates.
//
// A function of several slices works on the length of the first and panics if
// another is shorter.
package vec

//go:generate go run ./gen -out avx2_amd64.s -stubs avx2_amd64.go -pkg vec

import "math"

// Dot returns the sum of a[i]*b[i].
func Dot(a, b []float32) float32 { return dot(a, b[:len(a)]) }

// SqDist returns the squared Euclidean distance between a and b.
func SqDist(a, b []float32) float32 { return sqDist(a, b[:len(a)]) }

// Sum returns the sum of x.
func Sum(x []float32) float32 { return sum(x) }

// Axpy adds alpha*x to dst.
func Axpy(dst []float32, alpha float32, x []float32) { axpy(dst, x[:len(dst)], alpha) }

// Scale multiplies dst by alpha.
func Scale(dst []float32, alpha float32) { scale(dst, dst, alpha) }

// MulElems sets dst[i] to a[i]*b[i]. dst may be a or b.
func MulElems(dst, a, b []float32) { mulElems(dst, a[:len(dst)], b[:len(dst)]) }

// Exp sets dst[i] to e^(alpha*x[i]), within two parts in a million. The
// exponent is held to ±ExpLimit, so no result is zero, infinite or subnormal.
// dst may be x.
func Exp(dst []float32, alpha float32, x []float32) { exp(dst, x[:len(dst)], alpha) }

// ExpLimit bounds the exponent in Exp. Results stay far enough from the
// subnormal range, where processors slow down, to be multiplied safely.
const ExpLimit = 60

// Min sets dst[i] to the smaller of a[i] and b[i]. dst may be a or b.
func Min(dst, a, b []float32) { minElems(dst, a[:len(dst)], b[:len(dst)]) }

// Max sets dst[i] to the larger of a[i] and b[i]. dst may be a or b.
func Max(dst, a, b []float32) { maxElems(dst, a[:len(dst)], b[:len(dst)]) }

// Range returns the least and the greatest element of x, which is finite and not empty.
func Range(x []float32) (lo, hi float32) { return extremes(x) }

// Gate sets dst[i] to x[i] where a[i] > b[i], and to zero elsewhere.
func Gate(dst, x, a, b []float32) { gate(dst, x[:len(dst)], a[:len(dst)], b[:len(dst)]) }

// Swish replaces x[i] by x[i]/(1+e^-x[i]) and sets slope[i] to the derivative there.
func Swish(x, slope []float32) { swish(x, slope[:len(x)]) }

// Adam takes one step of Kingma and Ba's optimiser: it decays the running mean
// and mean square of the gradient by beta1 and beta2, and moves each weight by
// -rate*mean/(sqrt(square)+AdamEpsilon).
func Adam(weights, gradient, mean, square []float32, beta1, beta2, rate float32) {
	n := len(weights)
	adam(weights, gradient[:n], mean[:n], square[:n], beta1, beta2, rate)
}

// AdamEpsilon keeps Adam from dividing by zero.
const AdamEpsilon = 1e-8

// FirstBelow returns the index of the first element below limit, or len(x).
func FirstBelow(x []float32, limit float32) int { return min(firstBelow(x, limit), len(x)) }

// Below sets bit i of the result where x[i] is below limit. x has at most 64 elements.
func Below(x []float32, limit float32) uint64 { return below(x, limit) & (1<<uint(len(x)) - 1) }

// BoundedRanks is the highest rank that RankBound takes.
const BoundedRanks = 8

// RankBound returns a value that at least rank elements of x do not exceed, and usually not many more. x has at
// least BoundedRanks elements, none negative.
func RankBound(x []float32, rank int) float32 {
	// Each of these is the least of elements of its own.
	var least [BoundedRanks]float32
	leastByLane(&least, x[:len(x)&^(BoundedRanks-1)])
	bound := uint32(math.MaxUint32)
	for _, candidate := range &least {
		bits, count := math.Float32bits(candidate), 0 // bits order as the numbers do, and compare without a branch
		for _, other := range &least {
			count += int((math.Float32bits(other) - bits - 1) >> 31)
		}
		bound = min(bound, bits|uint32((count-rank)>>31))
	}
	return math.Float32frombits(bound)
}

// Fill sets every element of dst to v.
func Fill(dst []float32, v float32) { fill(dst, v) }

// ArgMax returns the index of the first largest element of x.
func ArgMax(x []float32) int {
	best, most := 0, float32(0)
	for i, v := range x {
		if v > most || i == 0 {
			best, most = i, v
		}
	}
	return best
}

// Normalise scales x to unit Euclidean length. A zero vector stays zero.
func Normalise(x []float32) {
	if square := Dot(x, x); square > 0 {
		Scale(x, float32(1/math.Sqrt(float64(square))))
	}
}

// Softmax turns logarithms of unnormalised probabilities into probabilities.
func Softmax(x []float32) { SoftmaxRows(View(1, len(x), x)) }

// SoftmaxRows is Softmax for each row. On short rows it is several times quicker than a call for each.
func SoftmaxRows(m Matrix) {
	for i := range m.Rows {
		row := m.Row(i)
		top := row[ArgMax(row)]
		for c := range row {
			row[c] -= top
		}
	}
	Exp(m.Data, 1, m.Data)
	for i := range m.Rows {
		row := m.Row(i)
		if len(row) == 2 { // the usual case, for which the kernels are not worth their calls
			share := 1 / (row[0] + row[1])
			row[0], row[1] = row[0]*share, row[1]*share
		} else {
			Scale(row, 1/Sum(row))
		}
	}
}

// Finite reports whether x holds no NaN and no infinity.
func Finite(x []float32) bool {
	const exponent = 0x7f800000
	if math.Float32bits(Sum(x))&exponent != exponent {
		return true
	}
	// Finite values can still overflow their sum.
	for _, v := range x {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}
