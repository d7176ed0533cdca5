package knn

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/learntest"
	"github.com/hark/hark/detect/learn/nearest"
	"github.com/hark/hark/features/vec"
)

func TestExponentChoosesTheNeighbour(t *testing.T) {
	var d learn.Dataset
	d.Add([]float32{6, 0}, 0)
	d.Add([]float32{3, 4}, 1)
	for p, want := range map[float64][]nearest.Neighbour{
		1: {{Row: 0, Class: 0, Distance: 6}, {Row: 1, Class: 1, Distance: 7}},
		2: {{Row: 1, Class: 1, Distance: 5}, {Row: 0, Class: 0, Distance: 6}},
	} {
		m, err := Fit(t.Context(), d, Options{P: p})
		if err != nil {
			t.Fatal(err)
		}
		if got := m.Neighbours(nil, []float32{0, 0}); !slices.Equal(got, want) {
			t.Errorf("p=%g: neighbours %v, want %v", p, got, want)
		}
	}
}

func TestRefusesBadOptions(t *testing.T) {
	for _, o := range []Options{{K: -1}, {K: nearest.MaxK + 1}, {P: -1}, {P: 100}, {P: math.NaN()}} {
		if _, err := Fit(t.Context(), learntest.Rings(1, 10, 2), o); err == nil {
			t.Errorf("accepted %+v", o)
		}
	}
}

func TestWideRowsAreScoredAsByBruteForce(t *testing.T) {
	random, d := learn.NewRand(1), learn.Dataset{X: vec.NewMatrix(4500, 500), Classes: 3}
	queries := vec.NewMatrix(20, d.X.Cols)
	for _, values := range [][]float32{d.X.Data, queries.Data} {
		for i := range values {
			values[i] = random.Float32()
		}
	}
	for range d.X.Rows {
		d.Y = append(d.Y, random.Int32N(3))
	}
	m, err := Fit(t.Context(), d, Options{})
	if err != nil {
		t.Fatal(err)
	}
	var s nearest.Search
	s.Start(queries.Row(0), m.k, m.p)
	if s.Try(m.tree()) {
		t.Fatal("the boxes prune these rows, so the shared visit goes untested")
	}
	scores := vec.NewMatrix(queries.Rows, 3)
	m.ScoreRows(scores, queries)
	for q := range queries.Rows {
		all, want := make([]nearest.Neighbour, d.X.Rows), make([]float32, 3)
		for r := range all {
			all[r] = nearest.Neighbour{Row: int32(r), Distance: vec.SqDist(queries.Row(q), d.X.Row(r))}
		}
		slices.SortFunc(all, func(a, b nearest.Neighbour) int { return cmp.Compare(a.Distance, b.Distance) })
		m.voters.Vote(want, all[:m.k], m.p)
		if vec.SqDist(want, scores.Row(q)) > 1e-8 {
			t.Errorf("query %d: scores %v, want %v", q, scores.Row(q), want)
		}
	}
}

func TestALargeModelScoresAlikeWhereverItIsStored(t *testing.T) {
	d := learntest.Blobs(1, 15, 0.3, 9000, 9000) // over a megabyte, so the rows are not copied
	m, err := Fit(t.Context(), d, Options{})
	if err != nil {
		t.Fatal(err)
	}
	queries := learntest.Blobs(2, 15, 0.5, 20, 20).X
	for offset := range 4 {
		loaded, err := Decode(append(make([]byte, offset), m.Encode()...)[offset:])
		if err != nil || !slices.Equal(learntest.Scores(t, loaded, queries).Data, learntest.Scores(t, m, queries).Data) {
			t.Errorf("at offset %d it scores differently: %v", offset, err)
		}
	}
}
