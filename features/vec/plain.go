package vec

import "math"

// The plain Go kernels. Four running sums keep the processor's adders busy.

func dotPlain(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i, v := range a {
		s0 += v * b[i]
	}
	return (s0 + s1) + (s2 + s3)
}

func sqDistPlain(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		d0, d1, d2, d3 := a[0]-b[0], a[1]-b[1], a[2]-b[2], a[3]-b[3]
		s0 += d0 * d0
		s1 += d1 * d1
		s2 += d2 * d2
		s3 += d3 * d3
	}
	for i, v := range a {
		s0 += (v - b[i]) * (v - b[i])
	}
	return (s0 + s1) + (s2 + s3)
}

func sumPlain(x []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(x) >= 4; x = x[4:] {
		s0 += x[0]
		s1 += x[1]
		s2 += x[2]
		s3 += x[3]
	}
	for _, v := range x {
		s0 += v
	}
	return (s0 + s1) + (s2 + s3)
}

func fillPlain(dst []float32, v float32) {
	for i := range dst {
		dst[i] = v
	}
}

func axpyPlain(dst, x []float32, alpha float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += alpha * x[i]
	}
}

func scalePlain(dst, x []float32, alpha float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = alpha * x[i]
	}
}

func mulElemsPlain(dst, a, b []float32) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func expPlain(dst, x []float32, alpha float32) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] = expOne(alpha * x[i])
	}
}

// expOne writes e^x as 2^n · e^r with |r| ≤ ln(2)/2 and sums e^r's series.
func expOne(x float32) float32 {
	const (
		ln2High = 0.693359375 // exact in nine bits, so n*ln2High is exact too
		ln2Low  = math.Ln2 - ln2High
		bias    = 127
	)
	if !(x > -ExpLimit) {
		x = -ExpLimit
	} else if x > ExpLimit {
		x = ExpLimit
	}
	biased := int32(x*math.Log2E + bias + 0.5)
	n := float32(biased - bias)
	r := x - n*ln2High - n*ln2Low
	series := 1 + r*(1+r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120+r*(1.0/720))))))
	return series * math.Float32frombits(uint32(biased)<<23)
}

func sqDistsPlain(dst, q, points []float32) {
	clear(dst)
	n := len(dst)
	for ; len(q) >= 2; q, points = q[2:], points[2*n:] {
		q0, q1, p0, p1 := q[0], q[1], points[:n], points[n:][:n]
		for j := range dst {
			d0, d1 := p0[j]-q0, p1[j]-q1
			dst[j] = dst[j] + d0*d0 + d1*d1
		}
	}
	for _, v := range q {
		for j, p := range points[:n] {
			dst[j] += (p - v) * (p - v)
		}
	}
}

func absDistsPlain(dst, q, points []float32) {
	clear(dst)
	for i, v := range q {
		for j, p := range points[i*len(dst):][:len(dst)] {
			dst[j] += abs(p - v)
		}
	}
}

func powDistsPlain(dst, q, points []float32, power float32) {
	clear(dst)
	for i, v := range q {
		for j, p := range points[i*len(dst):][:len(dst)] {
			dst[j] += powOne(abs(p-v), power)
		}
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// powOne writes x as 2^n · m with m within a factor √2 of 1, and sums the
// series of ln m = 2·atanh((m-1)/(m+1)).
func powOne(x, p float32) float32 {
	const rootHalf = 0x3f3504f3 // the bits of √½
	if x == 0 {
		return 0
	}
	bits := int32(math.Float32bits(x))
	n := (bits - rootHalf) >> 23
	m := math.Float32frombits(uint32(bits - n<<23))
	s := (m - 1) / (m + 1)
	square := s * s
	return expOne(p * (float32(n)*math.Ln2 + s*(2+square*(2.0/3+square*(2.0/5+square*(2.0/7))))))
}

// gap returns how far v lies outside lo..hi.
func gap(v, lo, hi float32) float32 {
	below, above := lo-v, v-hi
	return ((below + abs(below)) + (above + abs(above))) / 2
}

func sqBoxPlain(q, lo, hi []float32) (total float32) {
	for i, v := range q {
		d := gap(v, lo[i], hi[i])
		total += d * d
	}
	return total
}

func absBoxPlain(q, lo, hi []float32) (total float32) {
	for i, v := range q {
		total += gap(v, lo[i], hi[i])
	}
	return total
}

func powBoxPlain(q, lo, hi []float32, p float32) (total float32) {
	for i, v := range q {
		total += powOne(gap(v, lo[i], hi[i]), p)
	}
	return total
}

func minElemsPlain(dst, a, b []float32) {
	for i := range dst {
		dst[i] = min(a[i], b[i])
	}
}

func maxElemsPlain(dst, a, b []float32) {
	for i := range dst {
		dst[i] = max(a[i], b[i])
	}
}

func gatePlain(dst, x, a, b []float32) {
	for i := range dst {
		var mask uint32 // a mask, since a branch here is mispredicted half the time
		if a[i] > b[i] {
			mask = math.MaxUint32
		}
		dst[i] = math.Float32frombits(math.Float32bits(x[i]) & mask)
	}
}

func swishPlain(x, slope []float32) {
	for i, v := range x {
		sigmoid := 1 / (1 + expOne(min(-v, swishLimit)))
		x[i] = v * sigmoid
		slope[i] = sigmoid + x[i]*(1-sigmoid)
	}
}

// These floors keep products of activations and gradients, and moments that
// decay for ever, from becoming subnormal, which is many times slower.
const (
	swishLimit = 20
	adamFloor  = 1e-15
)

func adamPlain(weights, gradient, mean, square []float32, beta1, beta2, rate float32) {
	for i := range weights {
		g := gradient[i] + adamFloor
		mean[i] = g + beta1*(mean[i]-g)
		square[i] = g*g + beta2*(square[i]-g*g)
		weights[i] -= rate * mean[i] / (float32(math.Sqrt(float64(square[i]))) + AdamEpsilon)
	}
}

func firstBelowPlain(x []float32, limit float32) int {
	for i, v := range x {
		if v < limit {
			return i
		}
	}
	return len(x)
}

func belowPlain(x []float32, limit float32) (bits uint64) {
	for i, v := range x {
		if v < limit {
			bits |= 1 << i
		}
	}
	return bits
}

func leastByLanePlain(least *[8]float32, x []float32) {
	copy(least[:], x)
	for i, v := range x {
		least[i&7] = min(least[i&7], v)
	}
}

func standardisePlain(dst []float32, x []float64, s Scaling) bool {
	within := true
	for i, v := range x {
		dst[i], within = s.Of(v), within && math.Abs(v) <= Largest
	}
	return within
}

func addMomentsPlain(sums []quad, row []float32, weight float64) {
	for c, value := range row {
		q := &sums[c>>2]
		offset := float64(value) - q.origin[c&3]
		q.sum[c&3] += weight * offset
		q.squares[c&3] += weight * offset * offset
	}
}

// keepNearerPlain compares bits, which compiles to conditional moves; a branch here is mispredicted on shuffled points.
func keepNearerPlain(nearest []float32, labels []int32, distances []float32, label int32) {
	labels, distances = labels[:len(nearest)], distances[:len(nearest)]
	for i := range nearest {
		best, own, other := math.Float32bits(nearest[i]), labels[i], math.Float32bits(distances[i])
		if other < best {
			best, own = other, label
		}
		nearest[i], labels[i] = math.Float32frombits(best), own
	}
}

// transposeRowsPlain writes column c of the listed rows from dst[c*stride] on.
func transposeRowsPlain(dst []float32, stride int, m Matrix, rows []int32) {
	for c := range m.Cols {
		out, column := dst[c*stride:][:len(rows)], m.Data[c:]
		for i, row := range rows {
			out[i] = column[int(row)*m.Cols]
		}
	}
}

// gemmPlain adds a·b to c, where c is m×n, b is k×n and element (i, p) of a
// is a[i*aRow+p*aCol].
func gemmPlain(c, a, b []float32, m, n, k, aRow, aCol int) {
	for i := range m {
		out := c[i*n:][:n]
		p, at := 0, i*aRow
		for ; p+4 <= k; p, at = p+4, at+4*aCol {
			a0, a1, a2, a3 := a[at], a[at+aCol], a[at+2*aCol], a[at+3*aCol]
			b0, b1, b2, b3 := b[p*n:][:n], b[(p+1)*n:][:n], b[(p+2)*n:][:n], b[(p+3)*n:][:n]
			for j := range out {
				out[j] += (a0*b0[j] + a1*b1[j]) + (a2*b2[j] + a3*b3[j])
			}
		}
		for ; p < k; p, at = p+1, at+aCol {
			axpyPlain(out, b[p*n:], a[at])
		}
	}
}
