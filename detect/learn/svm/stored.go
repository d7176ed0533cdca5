package svm

import (
	"bytes"
	"math"

	"github.com/hark/hark/detect/learn"
)

// A model is stored with all its weights, or, if it has terms, with each machine's weights that are not zero.
const denseTag, sparseTag = "svm/1", "svm/2"

// Encode implements learn.Classifier.
func (m *Model) Encode() []byte {
	tag := denseTag
	if m.terms != nil {
		tag = sparseTag
	}
	e := learn.NewEncoder(tag, m)
	if m.approximate {
		e.Int(1)
	} else {
		e.Int(0)
	}
	e.Float(m.gamma)
	e.Float(m.slope)
	e.Int(m.vectors.Rows)
	e.Floats(m.vectors.Data)
	if m.terms != nil {
		m.storeTerms(e)
	} else {
		e.Floats(m.weights.Data)
	}
	e.Floats(m.biases)
	return e.Bytes()
}

func (m *Model) storeTerms(e *learn.Encoder) {
	supports, weights := make([][]int32, len(m.biases)), make([][]float32, len(m.biases))
	for s, terms := range m.terms {
		for _, t := range terms {
			supports[t.machine] = append(supports[t.machine], int32(s*stripRows+int(t.vector)))
			weights[t.machine] = append(weights[t.machine], t.weight)
		}
	}
	for machine, places := range supports {
		e.Int(len(places))
		e.Ints(places)
		e.Floats(weights[machine])
	}
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Model, error) {
	tag := denseTag
	if bytes.HasPrefix(b, []byte(sparseTag)) {
		tag = sparseTag
	}
	d := learn.NewDecoder(tag, b)
	m := &Model{classes: d.Classes, approximate: d.Int(0, 1) == 1, gamma: d.Float(0, math.MaxFloat32), slope: d.Float(0, maxSlope)}
	m.vectors = d.Matrix(d.Int(0, math.MaxInt32), d.Columns)
	n := machines(d.Classes)
	supports, weights := make([][]int32, n), make([][]float32, n)
	for machine := range n {
		if tag == sparseTag {
			count := d.Int(0, m.vectors.Rows)
			supports[machine], weights[machine] = d.Ints(count, 0, m.vectors.Rows-1), d.Floats(count)
		} else {
			supports[machine], weights[machine] = nonZero(d.Floats(m.vectors.Rows))
		}
	}
	m.biases = d.Floats(n)
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.layOut(supports, weights)
	return m, nil
}

// nonZero lists the places and the values of the weights that are not zero.
func nonZero(all []float32) (places []int32, weights []float32) {
	for at, weight := range all {
		if weight != 0 {
			places, weights = append(places, int32(at)), append(weights, weight)
		}
	}
	return places, weights
}
