// Package svm is the support vector machine with a Gaussian (RBF) kernel.
// More than two classes get a machine each, that class against the rest.
package svm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/nearest"
	"github.com/hark/hark/features/vec"
)

// Solver says which rows the machines are trained on.
type Solver string

// The solvers. Auto is the default.
const (
	Auto        Solver = "auto"        // Exact up to ExactRows, then Approximate
	Exact       Solver = "exact"       // every row
	Approximate Solver = "approximate" // one row in place of each group of near rows
)

// Defaults and limits.
const (
	DefaultC           = 4
	DefaultSigma       = 0.4
	ExactRows          = 100_000
	minC, maxC         = 0.001, 1000
	minSigma, maxSigma = 0.01, 100
)

// Options are the settings of Fit. Zero means the default.
type Options struct {
	C float64 // the cost of a margin violation, times the row's weight
	// Sigma is the kernel's width for one column. The kernel is
	// exp(-distance² / (2·Sigma²·columns)), so one range suits any table.
	Sigma    float64
	Solver   Solver
	Seed     uint64
	Progress learn.Progress
}

// Model is a fitted classifier.
type Model struct {
	classes     int
	gamma       float32
	approximate bool
	vectors     vec.Matrix // the support vectors
	strips      []strip
	weights     vec.Matrix // of each support vector (column) in each machine (row), unless there are terms
	terms       [][]term   // the weights by strip, if few of them are not zero, as with many classes
	biases      []float32
	slope       float32 // turns decision values into logarithms of odds
}

// Fit trains the machines.
func Fit(ctx context.Context, d learn.Dataset, o Options) (*Model, error) {
	if err := cmp.Or(d.Check(), o.check()); err != nil {
		return nil, err
	}
	t, order := o.trainer(d), nearTogether(d)
	if o.Solver == Approximate || o.Solver != Exact && d.X.Rows > ExactRows {
		return t.approximate(ctx, d, order, learn.NewRand(o.Seed), o.Progress)
	}
	return t.exact(ctx, d.Subset(order), o.Progress)
}

func (o Options) check() error {
	switch cost, sigma, solver := cmp.Or(o.C, DefaultC), cmp.Or(o.Sigma, DefaultSigma), cmp.Or(o.Solver, Auto); {
	case !(cost >= minC && cost <= maxC):
		return fmt.Errorf("the cost C is %g: it must be from %g to %d", cost, minC, maxC)
	case !(sigma >= minSigma && sigma <= maxSigma):
		return fmt.Errorf("sigma is %g: it must be from %g to %d", sigma, minSigma, maxSigma)
	case solver != Auto && solver != Exact && solver != Approximate:
		return fmt.Errorf("unknown solver %q: use %s, %s or %s", solver, Auto, Exact, Approximate)
	}
	return nil
}

func (o Options) trainer(d learn.Dataset) trainer {
	sigma := cmp.Or(o.Sigma, DefaultSigma)
	return trainer{cost: float32(cmp.Or(o.C, DefaultC)), gamma: float32(1 / (2 * sigma * sigma * float64(d.X.Cols)))}
}

// nearTogether lists the rows with near ones side by side, as the solver and the approximation both want them.
func nearTogether(d learn.Dataset) []int32 { return nearest.Build(d.X, learn.Indices(d.X.Rows)).Rows() }

type trainer struct{ cost, gamma float32 }

// machines returns how many there are. The one machine of two classes favours class 0.
func machines(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// sharedRows bounds the rows times the machines that are solved together. It comes to 32 MB.
const sharedRows = 1 << 21

// exact trains on every row of d, in which near rows should be side by side.
func (t trainer) exact(ctx context.Context, d learn.Dataset, progress learn.Progress) (*Model, error) {
	n := machines(d.Classes)
	m := &Model{classes: d.Classes, gamma: t.gamma, biases: make([]float32, n)}
	points, supports, weights := newStrips(d.X), make([][]int32, n), make([][]float32, n)
	calibration := newCalibration(d)
	together := max(sharedRows/d.X.Rows, 1)
	for first := 0; first < n; first += together {
		var problems []*problem
		for machine := first; machine < min(first+together, n); machine++ {
			problems = append(problems, t.problem(d, int32(machine), points))
		}
		solveTogether(ctx, problems, n, tolerance, progress.Part(float64(first)/float64(n), float64(first+len(problems))/float64(n)))
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, p := range problems {
			machine := first + i
			m.biases[machine] = p.bias()
			calibration.record(machine, p, m.biases[machine])
			supports[machine], weights[machine] = nonZero(p.beta)
		}
	}
	all := slices.Concat(supports...)
	slices.Sort(all)
	all = slices.Compact(all)
	for _, rows := range supports {
		for i, row := range rows {
			at, _ := slices.BinarySearch(all, row)
			rows[i] = int32(at)
		}
	}
	m.vectors, m.slope = d.X.Gather(all), calibration.slope()
	m.layOut(supports, weights)
	return m, nil
}

// term is a weight that is not zero, of a support vector within its strip.
type term struct {
	vector, machine uint16
	weight          float32
}

// layOut prepares the model for scoring. It takes each machine's support vectors, by their places, and their weights.
func (m *Model) layOut(supports [][]int32, weights [][]float32) {
	const termCost = 12 // in weights of a dense row
	m.strips = newStrips(m.vectors)
	terms, count := make([][]term, len(m.strips)), 0
	for machine, places := range supports {
		for i, at := range places {
			terms[at/stripRows] = append(terms[at/stripRows], term{uint16(at % stripRows), uint16(machine), weights[machine][i]})
		}
		count += len(places)
	}
	if int64(count)*termCost < int64(len(supports))*int64(m.vectors.Rows) {
		m.terms = terms
		return
	}
	m.weights = vec.NewMatrix(len(supports), m.vectors.Rows)
	for machine, places := range supports {
		for i, at := range places {
			m.weights.Row(machine)[at] = weights[machine][i]
		}
	}
}

// Approximate reports whether the model was trained on a part of the rows.
func (m *Model) Approximate() bool { return m.approximate }

// SupportVectors returns their number.
func (m *Model) SupportVectors() int { return m.vectors.Rows }

// Shape implements learn.Classifier.
func (m *Model) Shape() (columns, classes int) { return m.vectors.Cols, m.classes }

// ScoreRows implements learn.Classifier.
func (m *Model) ScoreRows(dst, x vec.Matrix) {
	m.decide(dst, x)
	vec.Scale(dst.Data, m.slope)
	vec.SoftmaxRows(dst)
}

// decide writes each class's decision value, which is ±1 on the margins.
func (m *Model) decide(dst, x vec.Matrix) {
	for i := range dst.Rows {
		copy(dst.Row(i), m.biases)
	}
	k := kernel{gamma: m.gamma}
	for s := range m.strips {
		for i := range x.Rows {
			values := k.between(x.Row(i), &m.strips[s])
			if m.terms != nil {
				decisions := dst.Row(i)
				for _, t := range m.terms[s] {
					decisions[t.machine] += t.weight * values[t.vector]
				}
				continue
			}
			for machine := range m.biases {
				dst.Row(i)[machine] += vec.Dot(values, m.weights.Row(machine)[s*stripRows:])
			}
		}
	}
	if m.classes == 2 {
		for i := range dst.Rows {
			dst.Row(i)[1] = -dst.Row(i)[0]
		}
	}
}
