package table

import (
	"iter"
	"slices"
	"sort"

	"github.com/hark/hark/capture/delimited"
	"github.com/hark/hark/features/vec"
)

// RunRows is the most rows in a Run, so that a byte can tell their values apart.
const RunRows = delimited.BlockRows

// Run is some consecutive rows of a column. The cell of row First+i is Values[Codes[i]]. Real tables repeat
// themselves so much that this takes about two bytes a cell, and work on a value is done once for all its rows.
type Run struct {
	First  int
	Codes  []uint8
	Values []float64
}

// End is the row after the run.
func (r Run) End() int { return r.First + len(r.Codes) }

// sameCodes gives every row the first value.
var sameCodes [RunRows]uint8

// ownCodes gives each row a value of its own.
var ownCodes = func() (codes [RunRows]uint8) {
	for i := range codes {
		codes[i] = uint8(i)
	}
	return codes
}()

// hasCodes says whether a run needs codes of its own, as it does unless its values are all the same or all different.
func hasCodes(rows, values int) bool { return values > 1 && values < rows }

// newRun returns a run that takes its codes, if it needs any, from the start of a list, and the rest of that list.
func newRun(first, rows int, values []float64, codes []uint8) (Run, []uint8) {
	switch {
	case hasCodes(rows, len(values)):
		return Run{first, codes[:rows], values}, codes[rows:]
	case len(values) == 1:
		return Run{first, sameCodes[:rows], values}, codes
	}
	return Run{first, ownCodes[:rows], values}, codes
}

// Len is the number of rows.
func (c *Column) Len() int {
	if len(c.runs) == 0 {
		return len(c.Cells)
	}
	return c.runs[len(c.runs)-1].End()
}

// Runs is the number of runs. The runs of all columns of a table begin at the same rows.
func (c *Column) Runs() int {
	if len(c.runs) == 0 {
		return (len(c.Cells) + RunRows - 1) / RunRows
	}
	return len(c.runs)
}

// Run returns a run, which the caller must not change.
func (c *Column) Run(i int) Run {
	if len(c.runs) > 0 {
		return c.runs[i]
	}
	values := c.Cells[i*RunRows : min((i+1)*RunRows, len(c.Cells))]
	return Run{i * RunRows, ownCodes[:len(values)], values}
}

// RunOf returns which run holds a row.
func (c *Column) RunOf(row int) int {
	if len(c.runs) == 0 {
		return row / RunRows
	}
	return sort.Search(len(c.runs), func(i int) bool { return c.runs[i].First > row }) - 1
}

// runAfter is RunOf for a list of rows, most of which go from one run to the next.
func (c *Column) runAfter(last, row int) int {
	if last+1 < c.Runs() {
		if next := c.Run(last + 1); row >= next.First && row < next.End() {
			return last + 1
		}
	}
	return c.RunOf(row)
}

// Cell returns the cell of a row.
func (c *Column) Cell(row int) float64 {
	if len(c.runs) == 0 {
		return c.Cells[row]
	}
	run := &c.runs[c.RunOf(row)]
	return run.Values[run.Codes[row-run.First]]
}

// All yields each row and its cell.
func (c *Column) All() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for i := range c.Runs() {
			run := c.Run(i)
			for at, code := range run.Codes {
				if !yield(run.First+at, run.Values[code]) {
					return
				}
			}
		}
	}
}

// Values yields every cell at least once, and is far quicker than All where they repeat.
func (c *Column) Values() iter.Seq[float64] {
	return func(yield func(float64) bool) {
		for i := range c.Runs() {
			for _, cell := range c.Run(i).Values {
				if !yield(cell) {
					return
				}
			}
		}
	}
}

// Gather returns the cells of the listed rows in dst, which grows if need be. It is quickest where the rows rise.
func (c *Column) Gather(dst []float64, rows []int32) []float64 {
	dst = slices.Grow(dst[:0], len(rows))[:len(rows)]
	var run Run
	at := -1
	for i, row := range rows {
		if int(row) < run.First || int(row) >= run.End() {
			at = c.runAfter(at, int(row))
			run = c.Run(at)
		}
		dst[i] = run.Values[run.Codes[int(row)-run.First]]
	}
	return dst
}

// Pick is at most RunRows rows of one run.
type Pick struct {
	// Rows is their number.
	Rows int
	run  int
	// places says where they lie in the run. With leading they are its first, in order.
	places, codes [RunRows]uint8
	leading       bool
}

// From returns the rows' codes in any column of the table, and the values of the run, some of which no row may have.
// The codes are valid until the next call.
func (p *Pick) From(c *Column) (codes []uint8, values []float64) {
	run := c.Run(p.run)
	switch {
	case len(run.Values) == 1:
		return sameCodes[:p.Rows], run.Values
	case p.leading:
		return run.Codes[:p.Rows], run.Values
	}
	for i, place := range p.places[:p.Rows] {
		p.codes[uint8(i)] = run.Codes[place]
	}
	return p.codes[:p.Rows], run.Values
}

// Expand writes each row's element of byCode, of which count are in use.
func Expand(dst []float32, codes []uint8, byCode *[RunRows]float32, count int) {
	dst = dst[:len(codes)]
	if count == 1 {
		vec.Fill(dst, byCode[0])
		return
	}
	for i, code := range codes {
		dst[i] = byCode[code]
	}
}

// ByRun cuts a list of rows wherever the run changes. It yields the same Pick again and again.
func (c *Column) ByRun(rows []int32) iter.Seq[*Pick] {
	return func(yield func(*Pick) bool) {
		for pick := new(Pick); len(rows) > 0; rows = rows[pick.Rows:] {
			pick.run = c.runAfter(pick.run, int(rows[0]))
			pick.take(rows[:min(len(rows), RunRows)], c.Run(pick.run))
			if pick.Rows == 0 {
				panic("table: no such row")
			}
			if !yield(pick) {
				return
			}
		}
	}
}

// take picks rows for as long as they lie in the run.
func (p *Pick) take(rows []int32, run Run) {
	count, moved := 0, uint32(0)
	for _, row := range rows {
		place := uint32(row - int32(run.First))
		if place >= uint32(len(run.Codes)) {
			break
		}
		p.places[uint8(count)], moved = uint8(place), moved|(place^uint32(count))
		count++
	}
	p.Rows, p.leading = count, moved == 0
}

// unpack puts the column's rows into Cells.
func (c *Column) unpack() {
	cells := make([]float64, c.Len())
	for row, cell := range c.All() {
		cells[row] = cell
	}
	c.Cells, c.runs = cells, nil
}

// Adopt moves the rows of a packed piece to the end of the column, which is packed or empty.
func (c *Column) Adopt(piece *Column) {
	first, cells := c.Len(), make([]float64, len(piece.Words))
	for i, word := range piece.Words {
		cells[i] = c.cellOf(word, first+int(word.Row))
	}
	c.runs = doubled(c.runs, len(piece.runs))
	for _, run := range piece.runs {
		for i := 0; len(cells) > 0 && i < len(run.Values); i++ {
			if word, ok := WordOf(run.Values[i]); ok {
				run.Values[i] = cells[word]
			}
		}
		run.First += first
		c.runs = append(c.runs, run)
	}
}

// doubled makes room for more elements. Growing by a quarter, as append does, would leave four times the garbage.
func doubled[T Run | Word | int32](list []T, more int) []T {
	if len(list)+more <= cap(list) {
		return list
	}
	return slices.Grow(list, len(list)+more)
}
