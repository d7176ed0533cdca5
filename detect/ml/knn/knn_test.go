package knn

import (
	"math"
	"slices"
	"testing"

	"github.com/hark/hark/detect/ml"
	"github.com/hark/hark/detect/ml/mltest"
	"github.com/hark/hark/detect/ml/nearest"
)

func TestExponentChoosesTheNeighbour(t *testing.T) {
	var d ml.Dataset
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
		if _, err := Fit(t.Context(), mltest.Rings(1, 10, 2), o); err == nil {
			t.Errorf("accepted %+v", o)
		}
	}
}
