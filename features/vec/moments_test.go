package vec

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestMomentsMatchTwoPasses(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, columns := range []int{1, 4, 7} {
		x, labels, weights := View(9000, columns, random(rng, 9000*columns)), make([]int32, 9000), make([]float32, 9000)
		for i := range labels {
			labels[i], weights[i] = int32(rng.IntN(2)+i/8000), 1+rng.Float32()
			x.Row(i)[0] += 1e6
		}
		m := SumMoments(x.Rows, 4, columns, func(m Moments, lo, hi int) { m.Add(x.Slice(lo, hi), labels[lo:hi], weights[lo:hi]) })
		for at := range 3 * columns {
			label, c := at/columns, at%columns
			average := func(f func(float64) float64) (sum float64) {
				for i := range labels {
					if int(labels[i]) == label {
						sum += float64(weights[i]) * f(float64(x.Row(i)[c]))
					}
				}
				return sum / m.Weights[label]
			}
			wantMean := average(func(v float64) float64 { return v })
			wantVariance := average(func(v float64) float64 { return (v - wantMean) * (v - wantMean) })
			if mean, variance := m.Column(label, c); math.Abs(mean-wantMean) > 1e-7 || math.Abs(variance-wantVariance) > 1e-9 {
				t.Errorf("label %d, column %d: %g and %g, want %g and %g", label, c, mean, variance, wantMean, wantVariance)
			}
		}
	}
}

func TestScalingRoundsAlikeForOneAndMany(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for round := range 2000 {
		s := Scaling{Knee: float64(round%3) * rng.Float64(), Mean: rng.NormFloat64(), Deviation: math.Exp(3 * rng.NormFloat64())}
		x := []float64{0, 1, -1, math.Sqrt2 - 1, Largest}[:round%5]
		for range round % 19 {
			x = append(x, rng.NormFloat64()*math.Exp(10*rng.NormFloat64()))
		}
		got := random(rng, len(x))
		if !s.Apply(got, x) || !math.IsNaN(float64(got[:len(x)+1][len(x)])) {
			t.Fatalf("%v was refused, or its end was passed", x)
		}
		for i, v := range x {
			if got[i] != s.Of(v) {
				t.Fatalf("%+v makes %v of %v, want %v", s, got[i], v, s.Of(v))
			}
		}
		if len(x) > 0 {
			x[rng.IntN(len(x))] = []float64{math.NaN(), math.Inf(1), -2 * Largest}[rng.IntN(3)]
			if s.Apply(got, x) {
				t.Fatalf("%v was taken", x)
			}
		}
	}
	if got := (Scaling{Knee: 2, Mean: 1, Deviation: 4}).Of(2 - 2*math.E); got != -0.5 {
		t.Errorf("got %v, want -0.5", got)
	}
}

func TestGatherColumnsAtEveryShape(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for shape := range 12 * 80 {
		m := View(5, shape%12+1, random(rng, 5*(shape%12+1)))
		rows := make([]int32, shape/12)
		for i := range rows {
			rows[i] = rng.Int32N(5)
		}
		got := View(m.Cols, len(rows), random(rng, m.Cols*len(rows)))
		GatherColumns(got, m, rows)
		for at, v := range got.Data {
			if v != m.Row(int(rows[at%len(rows)]))[at/len(rows)] {
				t.Fatalf("%d rows of %d columns: element %d is wrong", len(rows), m.Cols, at)
			}
		}
		if beyond := got.Data[:len(got.Data)+1][len(got.Data)]; !math.IsNaN(float64(beyond)) {
			t.Fatalf("%d rows of %d columns: it wrote past the end", len(rows), m.Cols)
		}
	}
}

func TestSelectionsAgainstSorting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := 1; n <= 64; n++ {
		x, nearest := random(rng, n), random(rng, n)
		MulElems(x, x, x)
		MulElems(nearest, nearest, nearest)
		sorted := slices.Sorted(slices.Values(x))
		if lo, hi := Range(x); lo != sorted[0] || hi != sorted[n-1] || Below(x, 0.5) != belowPlain(x, 0.5) {
			t.Errorf("%d values: range %g to %g, below %b", n, lo, hi, Below(x, 0.5))
		}
		for rank := 1; n >= BoundedRanks && rank <= BoundedRanks; rank++ {
			if bound := RankBound(x, rank); bound < sorted[rank-1] || bound > sorted[n-1] || n == BoundedRanks && bound != sorted[rank-1] {
				t.Errorf("%d values: the bound on rank %d is %g", n, rank, bound)
			}
		}
		want, labels, wantLabels := slices.Clone(nearest), make([]int32, n), make([]int32, n)
		KeepNearer(nearest, labels, x, 7)
		keepNearerPlain(want, wantLabels, x, 7)
		if !slices.Equal(nearest, want) || !slices.Equal(labels, wantLabels) {
			t.Errorf("%d values: KeepNearer gives %v, want %v", n, labels, wantLabels)
		}
	}
}
