package vec

func dot(a, b []float32) float32                      { return dotPlain(a, b) }
func sqDist(a, b []float32) float32                   { return sqDistPlain(a, b) }
func sum(x []float32) float32                         { return sumPlain(x) }
func axpy(dst, x []float32, alpha float32)            { axpyPlain(dst, x, alpha) }
func scale(dst, x []float32, alpha float32)           { scalePlain(dst, x, alpha) }
func mulElems(dst, a, b []float32)                    { mulElemsPlain(dst, a, b) }
func exp(dst, x []float32, alpha float32)             { expPlain(dst, x, alpha) }
func sqDists(dst, q, points []float32)                { sqDistsPlain(dst, q, points) }
func absDists(dst, q, points []float32)               { absDistsPlain(dst, q, points) }
func gemm(c, a, b []float32, m, n, k, aRow, aCol int) { gemmPlain(c, a, b, m, n, k, aRow, aCol) }
