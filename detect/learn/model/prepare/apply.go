package prepare

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// indicator is the value of an indicator that is set. A standardised column of two equally common values has this gap.
const indicator = 2

// Number writes the Width numbers that stand for a value of a numeric column; NaN is a missing value.
func (in *Input) Number(dst []float32, value float64) {
	scaled, flag := float32(0), float32(indicator)
	if !math.IsNaN(value) {
		scaled, flag = in.scaling().Of(in.finite(value)), 0
	}
	dst[0] = scaled
	if in.Flagged {
		dst[1] = flag
	}
}

// finite puts the extremes of training in the place of infinities.
func (in *Input) finite(value float64) float64 {
	switch {
	case value > vec.Largest:
		return in.Max
	case value < -vec.Largest:
		return in.Min
	}
	return value
}

func (in *Input) scaling() vec.Scaling {
	return vec.Scaling{Knee: in.Knee, Mean: in.Mean, Deviation: in.Deviation}
}

// Columns finds the plan's columns in a table.
func (p Plan) Columns(t *table.Table) ([]*table.Column, error) {
	columns := make([]*table.Column, len(p))
	for c, in := range p {
		column, err := t.Column(in.Name)
		if err != nil {
			return nil, err
		}
		for _, word := range column.Words {
			if len(in.Categories) == 0 && !in.Dirty && math.IsNaN(word.Number) {
				return nil, fmt.Errorf("%s: %.40q in the column %q is not a number", t.Where(int(word.Row)), word.Text, in.Name)
			}
		}
		columns[c] = column
	}
	return columns, nil
}

// Apply prepares the listed rows of the plan's columns.
func (p Plan) Apply(columns []*table.Column, rows []int32) vec.Matrix {
	x, read := vec.NewMatrix(len(rows), p.Width()), p.Reader(columns)
	vec.Parallel(len(rows), 8*table.RunRows, func(lo, hi int) { read(x.Slice(lo, hi), rows[lo:hi]) })
	return x
}

// Reader returns Apply in parts: a function that prepares some rows into dst, and that any goroutine may call.
func (p Plan) Reader(columns []*table.Column) func(dst vec.Matrix, rows []int32) {
	slots := make([][]int, len(p)) // for each word of each column, its place among the categories
	for c, in := range p {
		for i := 0; len(in.Categories) > 0 && i < len(columns[c].Words); i++ {
			slots[c] = append(slots[c], slices.Index(in.Categories, columns[c].Words[i].Key()))
		}
	}
	return func(dst vec.Matrix, rows []int32) {
		w := writers.Get().(*writer)
		defer writers.Put(w)
		w.columns = slices.Grow(w.columns[:0], dst.Cols*table.RunRows)
		done := 0
		for pick := range columns[0].ByRun(rows) {
			turned := vec.View(dst.Cols, pick.Rows, w.columns)
			rest := turned.Data
			for c := range p {
				in, size := &p[c], p[c].Width()*pick.Rows
				if len(in.Categories) > 0 {
					in.putCategories(rest[:size], columns[c], pick, slots[c])
				} else {
					w.putNumbers(rest[:size], in, columns[c], pick)
				}
				rest = rest[size:]
			}
			vec.Transpose(dst.Slice(done, done+pick.Rows), turned)
			done += pick.Rows
		}
	}
}

// writer is the scratch in which the rows of one run are prepared, a column at a time.
type writer struct {
	columns []float32
	// scaled has an element for each value of the run.
	scaled [table.RunRows]float32
}

var writers = sync.Pool{New: func() any { return new(writer) }}

// putNumbers is Input.Number for many rows. It scales each value once.
func (w *writer) putNumbers(dst []float32, in *Input, column *table.Column, pick *table.Pick) {
	codes, cells := pick.From(column)
	scaled, flags := w.scaled[:len(cells)], dst[len(codes):]
	clear(flags)
	if !in.scaling().Apply(scaled, cells) {
		var number [2]float32
		var missing [table.RunRows]float32
		for i, cell := range cells {
			if !usable(cell) {
				in.Number(number[:], column.NumberOf(cell))
				scaled[i], missing[i] = number[0], number[1]
			}
		}
		if in.Flagged {
			table.Expand(flags, codes, &missing, len(cells))
		}
	}
	table.Expand(dst, codes, &w.scaled, len(cells))
}

func (in *Input) putCategories(dst []float32, column *table.Column, pick *table.Pick, slots []int) {
	codes, cells := pick.From(column)
	clear(dst)
	for i, code := range codes {
		var slot int
		if word, ok := table.WordOf(cells[code]); ok {
			slot = slots[word]
		} else {
			slot = slices.Index(in.Categories, column.KeyOf(cells[code]))
		}
		if slot >= 0 {
			dst[slot*len(codes)+i] = indicator
		}
	}
}
