// Package bayes is the naive Bayes classifier: within a class the columns are
// taken as independent, each with a normal or a kernel density.
package bayes

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/features/vec"
)

// Kernel names the form of a column's density.
type Kernel string

// The kernels. KDE is the default.
const (
	KDE    Kernel = "kde"
	Normal Kernel = "normal"
)

const minBandwidth, maxBandwidth = 0.01, 100

const (
	tag = "bayes/1"
	// impossible is the log prior of a class with no rows.
	impossible = -1e30
)

// Options are the settings of Fit. Zero means the default.
type Options struct {
	Kernel    Kernel
	Bandwidth float64 // multiplies the bandwidths that KDE chooses
	// Columns is the width of the whole model, if this is a part for Join.
	Columns int
}

// Model is a fitted classifier.
type Model struct {
	columns   int
	logPriors []float32
	densities densities
}

// densities are those of every column in every class.
type densities interface {
	// addLog adds row's log density in each class to dst.
	addLog(dst, row []float32)
	store(e *learn.Encoder)
}

// Fit estimates the priors and the densities.
func Fit(ctx context.Context, d learn.Dataset, o Options) (*Model, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	return FitStream(ctx, d.Stream(), o)
}

// FitStream is Fit without holding the rows. It gives the same model.
func FitStream(ctx context.Context, rows learn.Stream, o Options) (*Model, error) {
	if err := cmp.Or(ctx.Err(), rows.Check()); err != nil {
		return nil, err
	}
	bandwidth := cmp.Or(o.Bandwidth, 1)
	if !(bandwidth >= minBandwidth && bandwidth <= maxBandwidth) {
		return nil, fmt.Errorf("the bandwidth factor is %g: it must be from %g to %d", bandwidth, minBandwidth, maxBandwidth)
	}
	m := &Model{columns: rows.Columns}
	for _, weight := range rows.Labels.ClassWeights() {
		m.logPriors = append(m.logPriors, float32(max(math.Log(weight/float64(len(rows.Labels.Y))), impossible)))
	}
	var err error
	switch cmp.Or(o.Kernel, KDE) {
	case Normal:
		m.densities = fitNormals(rows)
	case KDE:
		m.densities, err = fitKernels(ctx, rows, bandwidth, cmp.Or(o.Columns, rows.Columns))
	default:
		err = fmt.Errorf("unknown kernel %q: use %s or %s", o.Kernel, KDE, Normal)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Shape implements learn.Classifier.
func (m *Model) Shape() (columns, classes int) { return m.columns, len(m.logPriors) }

// LogJoint writes, for each class, the logarithm of its prior times row's density in it.
func (m *Model) LogJoint(dst, row []float32) {
	m.densities.addLog(dst[:copy(dst, m.logPriors)], row[:m.columns])
}

// ScoreRows implements learn.Classifier.
func (m *Model) ScoreRows(dst, x vec.Matrix) {
	for i := range x.Rows {
		m.LogJoint(dst.Row(i), x.Row(i))
	}
	vec.SoftmaxRows(dst)
}

// The stored forms of densities start with one of these.
const (
	storedNormals = iota
	storedKernels
)

// Encode implements learn.Classifier.
func (m *Model) Encode() []byte {
	e := learn.NewEncoder(tag, m)
	e.Floats(m.logPriors)
	m.densities.store(e)
	return e.Bytes()
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Model, error) {
	d := learn.NewDecoder(tag, b)
	m := &Model{columns: d.Columns, logPriors: d.Floats(d.Classes)}
	if d.Int(storedNormals, storedKernels) == storedNormals {
		m.densities = loadNormals(d)
	} else {
		m.densities = loadKernels(d)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}
