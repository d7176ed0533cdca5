package nearest

import (
	"math"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/features/vec"
)

// Voters are the training rows of a nearest-neighbour classifier.
type Voters struct {
	learn.Dataset
	doubt []float32 // votes that each class starts with
}

// NewVoters shares the storage of d.
func NewVoters(d learn.Dataset) Voters {
	// k neighbours that agree are not proof, and a score of zero would make
	// the log loss of one mistake infinite.
	const doubt = 0.02
	v := Voters{Dataset: d, doubt: make([]float32, d.Classes)}
	for class, n := range d.Counts() {
		if n > 0 {
			v.doubt[class] = doubt / float32(d.Classes)
		}
	}
	return v
}

// Shape returns the number of columns and of classes.
func (v Voters) Shape() (columns, classes int) { return v.X.Cols, v.Classes }

// Vote writes class probabilities into dst. A neighbour's vote is its row's
// weight times its nearness, which is inverse to its distance and is 1 for the
// nearest. The distances are those of a Search with exponent p.
func (v Voters) Vote(dst []float32, found []Neighbour, p float32) {
	const touching = 1e-12 // keeps two distances of zero comparable
	clear(dst)
	for _, n := range found {
		nearness := Root((found[0].Distance+touching)/(n.Distance+touching), p)
		dst[v.Y[n.Row]] += nearness * v.Weight(int(n.Row))
	}
	if total := vec.Sum(dst); total > 0 {
		vec.Axpy(dst, total, v.doubt)
	} else {
		copy(dst, v.doubt)
	}
	vec.Scale(dst, 1/vec.Sum(dst))
}

// Root turns a Search's distance into a Minkowski distance.
func Root(distance, p float32) float32 {
	if p == 2 {
		return float32(math.Sqrt(float64(distance)))
	}
	return float32(math.Pow(float64(distance), 1/float64(p)))
}

// Store appends the rows to a stored model.
func (v Voters) Store(e *learn.Encoder) {
	e.Int(v.X.Rows)
	e.Floats(v.X.Data)
	e.Ints(v.Y)
	e.Int(len(v.Weights))
	e.Floats(v.Weights)
}

// LoadVoters reads what Store wrote.
func LoadVoters(d *learn.Decoder) Voters {
	rows := d.Int(1, math.MaxInt32)
	set := learn.Dataset{X: d.Matrix(rows, d.Columns), Y: d.Ints(rows, 0, d.Classes-1), Classes: d.Classes}
	if n := d.Int(0, rows); n > 0 {
		set.Weights = d.Floats(n)
	}
	if err := set.Check(); err != nil {
		d.Require(false, err.Error())
		return Voters{}
	}
	return NewVoters(set)
}
