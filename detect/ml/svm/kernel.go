package svm

import "github.com/hark/hark/features/vec"

// A strip is a run of rows turned into columns, small enough to stay in the
// first-level cache while many points are measured against it.
const (
	minStrip, maxStrip = 64, 256
	stripValues        = 4096
)

func newStrips(x vec.Matrix) []vec.Matrix {
	width := max(minStrip, min(stripValues/x.Cols/minStrip*minStrip, maxStrip))
	var strips []vec.Matrix
	for lo := 0; lo < x.Rows; lo += width {
		strips = append(strips, x.Slice(lo, min(lo+width, x.Rows)).Transposed())
	}
	return strips
}

// gaussian sets dst to the kernel between point and each column of strip.
func gaussian(dst, point []float32, strip vec.Matrix, gamma float32) {
	vec.SqDists(dst, point, strip)
	vec.Exp(dst[:strip.Cols], -gamma, dst)
}
