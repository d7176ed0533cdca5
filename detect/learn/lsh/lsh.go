// Package lsh is a nearest-neighbour classifier over a locality-sensitive hash.
//
// The key of a centred row is its side of each of m = log2 n random hyperplanes
// (Charikar, 2002). By default there is one table, and a query searches its own
// bucket and the adjacent ones, whose keys differ in one bit and then in two,
// across the nearest hyperplanes first. The baseline has several independent
// tables and searches one bucket in each. Candidates are ranked by cosine
// distance and vote.
package lsh

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/nearest"
	"github.com/hark/hark/features/vec"
)

// Defaults and limits.
const (
	DefaultK  = 5
	MaxTables = 64

	enoughRows = 4096 // no further adjacent bucket is opened after so many
	maxBits    = 24
	maxIndexed = 1 << 28 // values in all tables together: 1 GB
	tag        = "lsh/1"
)

// Options are the settings of Fit. Zero means the default.
type Options struct {
	K      int // neighbours that vote, up to nearest.MaxK
	Tables int // above zero, the baseline with that many tables and no adjacent buckets
	Seed   uint64
}

// Model is a fitted classifier.
type Model struct {
	voters     nearest.Voters
	k          int
	candidates int // zero for the baseline
	sphere     sphere
	tables     []hashTable
	scratch    *sync.Pool // of *[]float32, one query on the sphere
}

// Fit hashes d into a model that shares its storage.
func Fit(ctx context.Context, d learn.Dataset, o Options) (*Model, error) {
	m := &Model{k: cmp.Or(o.K, DefaultK), candidates: enoughRows}
	if err := cmp.Or(d.Check(), nearest.CheckK(m.k), checkTables(o.Tables, d.X)); err != nil {
		return nil, err
	}
	if o.Tables > 0 {
		m.candidates = 0
	}
	m.voters, m.sphere = nearest.NewVoters(d), fitSphere(d.X)
	rng := learn.NewRand(o.Seed)
	for range max(o.Tables, 1) {
		m.tables = append(m.tables, hashTable{planes: randomPlanes(keyBits(d.X.Rows), d.X.Cols, rng)})
	}
	if err := m.index(ctx); err != nil {
		return nil, err
	}
	return m, nil
}

func checkTables(tables int, x vec.Matrix) error {
	if most := max(1, min(MaxTables, maxIndexed/max(1, len(x.Data)))); tables < 0 || tables > most {
		return fmt.Errorf("%d hash tables: %d rows of %d columns allow 1 to %d", tables, x.Rows, x.Cols, most)
	}
	return nil
}

func keyBits(rows int) int { return max(1, min(bits.Len(uint(rows))-1, maxBits)) }

// index fills the tables.
func (m *Model) index(ctx context.Context) error {
	x := m.voters.X
	m.scratch = &sync.Pool{New: func() any { return new(make([]float32, x.Cols+1)) }}
	points := vec.NewMatrix(x.Rows, x.Cols+1)
	vec.Parallel(x.Rows, 4096, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			m.sphere.project(points.Row(i), x.Row(i))
		}
	})
	for i := range m.tables {
		if err := m.tables[i].fill(ctx, points); err != nil {
			return err
		}
	}
	return nil
}

// Shape implements learn.Classifier.
func (m *Model) Shape() (columns, classes int) { return m.voters.Shape() }

// ScoreRows implements learn.Classifier.
func (m *Model) ScoreRows(dst, x vec.Matrix) {
	var s nearest.Search
	for i := range x.Rows {
		m.voters.Vote(dst.Row(i), m.search(&s, x.Row(i)), 2)
	}
}

// Neighbours appends the rows that vote on row to dst, nearest first, with
// their cosine distances.
func (m *Model) Neighbours(dst []nearest.Neighbour, row []float32) []nearest.Neighbour {
	var s nearest.Search
	for _, n := range m.search(&s, row) {
		// Between unit vectors, the squared distance is twice the cosine distance.
		dst = append(dst, nearest.Neighbour{Row: n.Row, Class: m.voters.Y[n.Row], Distance: n.Distance / 2})
	}
	return dst
}

func (m *Model) search(s *nearest.Search, row []float32) []nearest.Neighbour {
	query := m.scratch.Get().(*[]float32)
	defer m.scratch.Put(query)
	m.sphere.project(*query, row)
	s.Start(*query, m.k, 2)
	for i := range m.tables {
		m.tables[i].probe(s, *query, m.candidates)
	}
	// A query far from all the training rows may meet too few to vote.
	if n := len(s.Found()); n == 0 || n < m.k && m.candidates > 0 {
		for _, bucket := range m.tables[0].buckets {
			s.Visit(bucket)
		}
	}
	return s.Found()
}

// Encode implements learn.Classifier. The tables are not stored; Decode fills them again.
func (m *Model) Encode() []byte { return slices.Concat(m.Pieces()...) }

// Pieces implements learn.Bulky.
func (m *Model) Pieces() [][]byte {
	e := learn.NewEncoder(tag, m)
	e.Int(m.k)
	e.Int(m.candidates)
	e.Floats(m.sphere.centre)
	e.Float(m.sphere.height)
	e.Int(len(m.tables))
	e.Int(m.tables[0].planes.Cols)
	for _, t := range m.tables {
		e.Floats(t.planes.Data)
	}
	m.voters.Store(e)
	return e.Pieces()
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Model, error) {
	d := learn.NewDecoder(tag, b)
	m := &Model{k: d.Int(1, nearest.MaxK), candidates: d.Int(0, math.MaxInt32)}
	m.sphere = sphere{centre: d.Floats(d.Columns), height: d.Float(0, math.MaxFloat32)}
	m.tables = make([]hashTable, d.Int(1, MaxTables))
	planes := d.Int(1, maxBits)
	for i := range m.tables {
		m.tables[i].planes = d.Matrix(d.Columns+1, planes)
	}
	m.voters = nearest.LoadVoters(d)
	d.Require(planes == keyBits(m.voters.X.Rows) && checkTables(len(m.tables), m.voters.X) == nil, "its tables do not suit its rows")
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, m.index(context.Background())
}
