package svm

import (
	"math"
	"slices"
	"testing"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/learntest"
	"github.com/hark/hark/features/vec"
)

func fit(t *testing.T, d learn.Dataset, o Options) *Model {
	t.Helper()
	m, err := Fit(t.Context(), d, o)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The Karush–Kuhn–Tucker conditions prove a solution optimal. They are checked
// with a kernel computed from its definition, at a size for each depth of the solver.
func TestSolutionIsOptimal(t *testing.T) {
	for _, rows := range []int{smoRows / 2, 3 * smoRows, 14 * smoRows} {
		d := learntest.Blobs(1, 4, 0.45, rows*3/4, rows/4).Reweighted(1)
		for i := range d.X.Rows {
			d.X.Row(i)[3] = float32(i / 300) // a column that most strips agree on
		}
		const gamma = 0.5
		p := trainer{cost: 2, gamma: gamma}.problem(d, 0, newStrips(d.X))
		p.solve(t.Context(), tolerance, nil)
		if sum := vec.Sum(p.beta); math.Abs(float64(sum)) > 1e-2 {
			t.Errorf("%d rows: Σβ = %g", rows, sum)
		}
		bias := float64(p.bias())
		for i, y := range d.Y {
			decision := bias
			for j, beta := range p.beta {
				if beta != 0 {
					decision += float64(beta) * math.Exp(-gamma*float64(vec.SqDist(d.X.Row(i), d.X.Row(j))))
				}
			}
			sign := float64(1 - 2*y)
			margin, alpha, most := sign*decision, sign*float64(p.beta[i]), 2*float64(d.Weight(i))
			if alpha < 0 || alpha > most || alpha < most && margin < 1-tolerance || alpha > 0 && margin > 1+tolerance {
				t.Fatalf("%d rows: row %d has α %g of %g at margin %g", rows, i, alpha, most, margin)
			}
		}
	}
}

func TestKernelOfWideRows(t *testing.T) {
	x, k := learntest.Blobs(1, 150, 1, 10, 10).X, kernel{gamma: 0.003}
	for i, got := range k.between(x.Row(0), &newStrips(x)[0]) {
		if want := math.Exp(-0.003 * float64(vec.SqDist(x.Row(0), x.Row(i)))); math.Abs(float64(got)-want) > 1e-5 {
			t.Errorf("row %d: %g, want %g", i, got, want)
		}
	}
}

func TestApproximationCostsLittle(t *testing.T) {
	train, test := learntest.Blobs(1, 3, 0.8, 5000, 1500, 300).Reweighted(1), learntest.Blobs(2, 3, 0.8, 1500, 1500, 1500)
	exact, approximate := fit(t, train, Options{}), fit(t, train, Options{Solver: Approximate})
	if exact.Approximate() || !approximate.Approximate() || approximate.SupportVectors() > train.X.Rows/4 {
		t.Errorf("%d support vectors exactly and %d approximately", exact.SupportVectors(), approximate.SupportVectors())
	}
	if want, got := learntest.Accuracy(t, exact, test), learntest.Accuracy(t, approximate, test); got < want-0.015 {
		t.Errorf("balanced accuracy %.3f, against %.3f exactly", got, want)
	}
}

func TestScoresAreCalibrated(t *testing.T) {
	test := learntest.Blobs(2, 2, 1, 2000, 2000)
	scores := learntest.Scores(t, fit(t, learntest.Blobs(1, 2, 1, 1000, 1000), Options{}), test.X)
	claimed, right := 0.0, 0.0
	for i, y := range test.Y {
		best := vec.ArgMax(scores.Row(i))
		claimed += float64(scores.Row(i)[best]) / 4000
		if best == int(y) {
			right += 1.0 / 4000
		}
	}
	if math.Abs(claimed-right) > 0.03 {
		t.Errorf("claims %.3f and is right %.3f of the time", claimed, right)
	}
}

func TestRefusesBadOptions(t *testing.T) {
	for _, o := range []Options{{C: -1}, {C: math.Inf(1)}, {Sigma: math.NaN()}, {Solver: "fast"}} {
		if _, err := Fit(t.Context(), learntest.Rings(1, 10, 2), o); err == nil {
			t.Errorf("accepted %+v", o)
		}
	}
}

func TestManyClassesGiveWhatEachMachineGivesAlone(t *testing.T) {
	d := learntest.Blobs(1, 6, 0.1, slices.Repeat([]int{10}, 100)...).Reweighted(1)
	machine := trainer{cost: DefaultC, gamma: 0.1}
	m, err := machine.exact(t.Context(), d, nil)
	if err != nil || m.terms == nil {
		t.Fatalf("the weights are not sparse: %v", err)
	}
	decisions := vec.NewMatrix(d.X.Rows, d.Classes)
	m.decide(decisions, d.X)
	for _, class := range []int32{0, 57, 99} {
		alone := machine.problem(d, class, newStrips(d.X))
		solveTogether(t.Context(), []*problem{alone}, d.Classes, tolerance, nil)
		for row, gradient := range alone.gradient {
			want := -1 - gradient + alone.bias()
			if d.Y[row] == class {
				want += 2
			}
			if got := decisions.Row(row)[class]; math.Abs(float64(got-want)) > 1e-3 {
				t.Fatalf("class %d, row %d: %g, want %g", class, row, got, want)
			}
		}
	}
}

func TestManyMachinesAreOptimalAndAreStoredSparsely(t *testing.T) {
	d := learntest.Blobs(1, 6, 0.15, slices.Repeat([]int{10}, 100)...).Reweighted(1)
	machine := trainer{cost: DefaultC, gamma: 0.1}
	p := machine.problem(d, 57, newStrips(d.X))
	solveTogether(t.Context(), []*problem{p}, d.Classes, tolerance, nil)
	if top, bottom := p.extremes(); top-bottom > tolerance {
		t.Errorf("a violation of %g is left", top-bottom)
	}
	m, err := machine.exact(t.Context(), d, nil)
	if err != nil || m.terms == nil {
		t.Fatalf("the weights are not sparse: %v", err)
	}
	// Earlier releases stored every weight.
	dense := *m
	dense.terms, dense.weights = nil, vec.NewMatrix(d.Classes, m.vectors.Rows)
	for s, terms := range m.terms {
		for _, term := range terms {
			dense.weights.Row(int(term.machine))[s*stripRows+int(term.vector)] = term.weight
		}
	}
	short, long := m.Encode(), dense.Encode()
	if 3*len(short) > len(long) {
		t.Errorf("%d bytes, against %d", len(short), len(long))
	}
	for _, stored := range [][]byte{short, long} {
		loaded, err := Decode(stored)
		if err != nil || !slices.Equal(learntest.Scores(t, loaded, d.X).Data, learntest.Scores(t, m, d.X).Data) {
			t.Errorf("%s scores differently: %v", stored[:5], err)
		}
	}
	for cut := 0; cut < len(short); cut += 101 {
		if _, err := Decode(short[:cut]); err == nil {
			t.Fatalf("it accepts the first %d bytes", cut)
		}
	}
}
