//go:build !purego

package vec

import (
	"slices"

	"golang.org/x/sys/cpu"
)

// The kernels are chosen by a branch and not through function values, which
// would make callers' slices escape to the heap.
var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

func dot(a, b []float32) float32 {
	if hasAVX2 {
		return dotAVX2(a, b)
	}
	return dotPlain(a, b)
}

func sqDist(a, b []float32) float32 {
	if hasAVX2 {
		return sqDistAVX2(a, b)
	}
	return sqDistPlain(a, b)
}

func sum(x []float32) float32 {
	if hasAVX2 {
		return sumAVX2(x)
	}
	return sumPlain(x)
}

func fill(dst []float32, v float32) {
	if hasAVX2 {
		fillAVX2(dst, v)
	} else {
		fillPlain(dst, v)
	}
}

func axpy(dst, x []float32, alpha float32) {
	if hasAVX2 {
		axpyAVX2(dst, x, alpha)
	} else {
		axpyPlain(dst, x, alpha)
	}
}

func scale(dst, x []float32, alpha float32) {
	if hasAVX2 {
		scaleAVX2(dst, x, alpha)
	} else {
		scalePlain(dst, x, alpha)
	}
}

func mulElems(dst, a, b []float32) {
	if hasAVX2 {
		mulElemsAVX2(dst, a, b)
	} else {
		mulElemsPlain(dst, a, b)
	}
}

func exp(dst, x []float32, alpha float32) {
	if hasAVX2 {
		expAVX2(dst, x, alpha)
	} else {
		expPlain(dst, x, alpha)
	}
}

func sqDists(dst, q, points []float32) {
	if hasAVX2 {
		sqDistsAVX2(dst, q, points)
	} else {
		sqDistsPlain(dst, q, points)
	}
}

func absDists(dst, q, points []float32) {
	if hasAVX2 {
		absDistsAVX2(dst, q, points)
	} else {
		absDistsPlain(dst, q, points)
	}
}

func powDists(dst, q, points []float32, power float32) {
	if hasAVX2 {
		powDistsAVX2(dst, q, points, power)
	} else {
		powDistsPlain(dst, q, points, power)
	}
}

func sqBox(q, lo, hi []float32) float32 {
	if hasAVX2 {
		return sqBoxAVX2(q, lo, hi)
	}
	return sqBoxPlain(q, lo, hi)
}

func absBox(q, lo, hi []float32) float32 {
	if hasAVX2 {
		return absBoxAVX2(q, lo, hi)
	}
	return absBoxPlain(q, lo, hi)
}

func powBox(q, lo, hi []float32, p float32) float32 {
	if hasAVX2 {
		return powBoxAVX2(q, lo, hi, p)
	}
	return powBoxPlain(q, lo, hi, p)
}

func minElems(dst, a, b []float32) {
	if hasAVX2 {
		minElemsAVX2(dst, a, b)
	} else {
		minElemsPlain(dst, a, b)
	}
}

func maxElems(dst, a, b []float32) {
	if hasAVX2 {
		maxElemsAVX2(dst, a, b)
	} else {
		maxElemsPlain(dst, a, b)
	}
}

func gate(dst, x, a, b []float32) {
	if hasAVX2 {
		gateAVX2(dst, x, a, b)
	} else {
		gatePlain(dst, x, a, b)
	}
}

func swish(x, slope []float32) {
	if hasAVX2 {
		swishAVX2(x, slope)
	} else {
		swishPlain(x, slope)
	}
}

func adam(weights, gradient, mean, square []float32, beta1, beta2, rate float32) {
	if hasAVX2 {
		adamAVX2(weights, gradient, mean, square, beta1, beta2, rate)
	} else {
		adamPlain(weights, gradient, mean, square, beta1, beta2, rate)
	}
}

func firstBelow(x []float32, limit float32) int {
	if hasAVX2 {
		return firstBelowAVX2(x, limit)
	}
	return firstBelowPlain(x, limit)
}

func extremes(x []float32) (lo, hi float32) {
	if hasAVX2 && len(x) >= 8 {
		return extremesAVX2(x)
	}
	return slices.Min(x), slices.Max(x)
}

func below(x []float32, limit float32) uint64 {
	if hasAVX2 {
		return belowAVX2(x, limit)
	}
	return belowPlain(x, limit)
}

func leastByLane(least *[8]float32, x []float32) {
	if hasAVX2 {
		leastByLaneAVX2(least, x)
	} else {
		leastByLanePlain(least, x)
	}
}

func standardise(dst []float32, x []float64, s Scaling) bool {
	if hasAVX2 {
		return standardiseAVX2(dst, x, s.Knee, s.Mean, s.Deviation, Largest, farthest) == 0
	}
	return standardisePlain(dst, x, s)
}

func addMoments(sums []quad, row []float32, weight float64) {
	if hasAVX2 {
		addMomentsAVX2(&sums[0].origin[0], row, weight)
	} else {
		addMomentsPlain(sums, row, weight)
	}
}

func keepNearer(nearest []float32, labels []int32, distances []float32, label int32) {
	if hasAVX2 {
		keepNearerAVX2(nearest, labels, distances, label)
	} else {
		keepNearerPlain(nearest, labels, distances, label)
	}
}

func transposeRows(dst []float32, stride int, m Matrix, rows []int32) {
	if !hasAVX2 || m.Cols < 4 || len(rows) < 8 {
		transposeRowsPlain(dst, stride, m, rows)
		return
	}
	// The assembly checks no bounds.
	_, _ = dst[(m.Cols-1)*stride+len(rows)-1], m.Data[m.Rows*m.Cols-1]
	for _, row := range rows {
		if uint(row) >= uint(m.Rows) {
			panic("vec: no such row")
		}
	}
	for at := 0; at < len(rows); at += 8 {
		first := min(at, len(rows)-8)
		transposeEight(&dst[first], stride, &m.Data[0], m.Cols, (*[8]int32)(rows[first:]))
	}
}

func gemm(c, a, b []float32, m, n, k, aRow, aCol int) {
	if hasAVX2 {
		gemmAVX2(c, a, b, m, n, k, aRow, aCol)
	} else {
		gemmPlain(c, a, b, m, n, k, aRow, aCol)
	}
}

// gemmAVX2 covers c with tiles that fit the registers: 4 rows or 1, by 16
// columns or up to 8. Every tile adds its terms in the same order.
func gemmAVX2(c, a, b []float32, m, n, k, aRow, aCol int) {
	const depth = 256 // rows of b whose 16 columns stay in the first-level cache
	for p := 0; p < k; p += depth {
		steps := min(depth, k-p)
		for j := 0; j < n; {
			width := 16
			if n-j < 16 {
				width = min(8, n-j)
			}
			if m >= 4 {
				tile4(&c[j], &a[p*aCol], &b[p*n+j], m/4, width, steps, n, aRow, aCol)
			}
			if i := m &^ 3; i < m {
				tile1(&c[i*n+j], &a[i*aRow+p*aCol], &b[p*n+j], m-i, width, steps, n, aRow, aCol)
			}
			j += width
		}
	}
}
