//go:build !amd64 || purego

package vec

import "slices"

func dot(a, b []float32) float32                       { return dotPlain(a, b) }
func sqDist(a, b []float32) float32                    { return sqDistPlain(a, b) }
func sum(x []float32) float32                          { return sumPlain(x) }
func axpy(dst, x []float32, alpha float32)             { axpyPlain(dst, x, alpha) }
func scale(dst, x []float32, alpha float32)            { scalePlain(dst, x, alpha) }
func mulElems(dst, a, b []float32)                     { mulElemsPlain(dst, a, b) }
func exp(dst, x []float32, alpha float32)              { expPlain(dst, x, alpha) }
func sqDists(dst, q, points []float32)                 { sqDistsPlain(dst, q, points) }
func absDists(dst, q, points []float32)                { absDistsPlain(dst, q, points) }
func powDists(dst, q, points []float32, power float32) { powDistsPlain(dst, q, points, power) }
func sqBox(q, lo, hi []float32) float32                { return sqBoxPlain(q, lo, hi) }
func absBox(q, lo, hi []float32) float32               { return absBoxPlain(q, lo, hi) }
func powBox(q, lo, hi []float32, p float32) float32    { return powBoxPlain(q, lo, hi, p) }
func minElems(dst, a, b []float32)                     { minElemsPlain(dst, a, b) }
func maxElems(dst, a, b []float32)                     { maxElemsPlain(dst, a, b) }
func gate(dst, x, a, b []float32)                      { gatePlain(dst, x, a, b) }
func swish(x, slope []float32)                         { swishPlain(x, slope) }
func adam(weights, gradient, mean, square []float32, beta1, beta2, rate float32) {
	adamPlain(weights, gradient, mean, square, beta1, beta2, rate)
}
func firstBelow(x []float32, limit float32) int              { return firstBelowPlain(x, limit) }
func gemm(c, a, b []float32, m, n, k, aRow, aCol int)        { gemmPlain(c, a, b, m, n, k, aRow, aCol) }
func fill(dst []float32, v float32)                          { fillPlain(dst, v) }
func standardise(dst []float32, x []float64, s Scaling) bool { return standardisePlain(dst, x, s) }
func addMoments(sums []quad, row []float32, weight float64)  { addMomentsPlain(sums, row, weight) }
func keepNearer(nearest []float32, labels []int32, distances []float32, label int32) {
	keepNearerPlain(nearest, labels, distances, label)
}
func transposeRows(dst []float32, stride int, m Matrix, rows []int32) {
	transposeRowsPlain(dst, stride, m, rows)
}
func extremes(x []float32) (lo, hi float32)      { return slices.Min(x), slices.Max(x) }
func below(x []float32, limit float32) uint64    { return belowPlain(x, limit) }
func leastByLane(least *[8]float32, x []float32) { leastByLanePlain(least, x) }
