// Package knn is the exact k-nearest-neighbour classifier under a Minkowski distance.
package knn

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/nearest"
	"github.com/hark/hark/features/vec"
)

// Defaults, and the range of the exponent.
const (
	DefaultK   = 5
	DefaultP   = 2
	minP, maxP = 0.25, 8
)

const tag = "knn/1"

// Options are the settings of Fit. Zero means the default.
type Options struct {
	K int     // neighbours that vote, up to nearest.MaxK
	P float64 // the Minkowski exponent: 1 is city-block, 2 Euclidean
}

// Model is a fitted classifier.
type Model struct {
	voters nearest.Voters
	k      int
	p      float32
	tree   func() *nearest.Tree // built on first use, since a model that is only saved needs none
}

// Fit returns a model that shares the storage of d.
func Fit(ctx context.Context, d learn.Dataset, o Options) (*Model, error) {
	k, p := cmp.Or(o.K, DefaultK), cmp.Or(o.P, DefaultP)
	if err := cmp.Or(ctx.Err(), d.Check(), nearest.CheckK(k)); err != nil {
		return nil, err
	}
	if !(p >= minP && p <= maxP) {
		return nil, fmt.Errorf("the Minkowski exponent is %g: it must be from %g to %d", p, minP, maxP)
	}
	return newModel(nearest.NewVoters(d), k, float32(p)), nil
}

func newModel(v nearest.Voters, k int, p float32) *Model {
	return &Model{voters: v, k: k, p: p, tree: sync.OnceValue(func() *nearest.Tree {
		return nearest.Build(v.X, learn.Indices(v.X.Rows))
	})}
}

// Shape implements learn.Classifier.
func (m *Model) Shape() (columns, classes int) { return m.voters.Shape() }

// ScoreRows implements learn.Classifier.
func (m *Model) ScoreRows(dst, x vec.Matrix) {
	var s nearest.Search
	var long []*nearest.Search
	var rows []int
	for i := range x.Rows {
		s.Start(x.Row(i)[:m.voters.X.Cols], m.k, m.p)
		if s.Try(m.tree()) {
			m.voters.Vote(dst.Row(i), s.Found(), m.p)
		} else {
			long, rows = append(long, new(s)), append(rows, i)
		}
	}
	nearest.VisitTogether(m.tree(), slices.Clone(long))
	for i, search := range long {
		m.voters.Vote(dst.Row(rows[i]), search.Found(), m.p)
	}
}

// Region implements learn.Regional.
func (m *Model) Region(row []float32) uint8 { return m.tree().Region(row) }

// Neighbours appends the rows that vote on row to dst, nearest first.
func (m *Model) Neighbours(dst []nearest.Neighbour, row []float32) []nearest.Neighbour {
	var s nearest.Search
	s.Start(row[:m.voters.X.Cols], m.k, m.p)
	s.Visit(m.tree())
	for _, n := range s.Found() {
		dst = append(dst, nearest.Neighbour{Row: n.Row, Class: m.voters.Y[n.Row], Distance: nearest.Root(n.Distance, m.p)})
	}
	return dst
}

// Encode implements learn.Classifier.
func (m *Model) Encode() []byte { return slices.Concat(m.Pieces()...) }

// Pieces implements learn.Bulky.
func (m *Model) Pieces() [][]byte {
	e := learn.NewEncoder(tag, m)
	e.Int(m.k)
	e.Float(m.p)
	m.voters.Store(e)
	return e.Pieces()
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Model, error) {
	d := learn.NewDecoder(tag, b)
	k, p, voters := d.Int(1, nearest.MaxK), d.Float(minP, maxP), nearest.LoadVoters(d)
	if err := d.Err(); err != nil {
		return nil, err
	}
	return newModel(voters, k, p), nil
}
