// Package tableclusters clusters the rows of a table, and reports the result in the table's own units.
package tableclusters

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// Data is the numeric columns of a table, standardised. It does not hold on to the table.
type Data struct {
	// Notes says which columns and rows were left out.
	Notes []string

	source    string
	tableRows int
	names     []string
	scales    []scale
	// rows lists the table's rows that have a number in every column; points has a row for each.
	rows   []int32
	points vec.Matrix
}

// scale is a column's mean and deviation.
type scale struct {
	mean, deviation float64
	// They are worked out in units of the largest value, which keeps the squares of huge numbers finite.
	perUnit, unitMean, perDeviation float64
}

// column is a table's column, with the count of its numbers and the largest size among them.
type column struct {
	*table.Column
	numbers int
	largest float64
}

// rowsPerCore is how many rows are measured or standardised at a time.
const rowsPerCore = 4096

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// Standardise takes the named columns, or with none named every column that holds mostly numbers, except aside.
func Standardise(t *table.Table, names []string, aside *table.Column) (*Data, error) {
	d := &Data{Notes: t.Notes, source: t.Source(), tableRows: t.Rows()}
	columns, err := d.choose(t, names, aside)
	if err != nil {
		return nil, err
	}
	d.keepWholeRows(t, columns)
	if len(d.rows) == 0 {
		return nil, fmt.Errorf("%s: no row has a number in every column; choose fewer with --columns", d.source)
	}
	d.measure(columns)
	freeIfMany(len(d.rows) * len(columns)) // the columns of text
	d.points = vec.NewMatrix(len(d.rows), len(columns))
	vec.Parallel(len(d.rows), 4*rowsPerCore, func(lo, hi int) { d.standardise(columns, lo, hi) })
	return d, nil
}

func (d *Data) choose(t *table.Table, names []string, aside *table.Column) (chosen []column, _ error) {
	all := make([]column, len(t.Columns))
	vec.Parallel(len(all), 1, func(c, _ int) { all[c] = survey(t.Columns[c]) })
	for _, name := range names {
		named, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		c := all[slices.Index(t.Columns, named)]
		switch {
		case c.numbers == 0:
			return nil, fmt.Errorf("%s: the column %q holds no numbers", d.source, c.Name)
		case !slices.Contains(d.names, c.Name):
			chosen, d.names = append(chosen, c), append(d.names, c.Name)
		}
	}
	if len(names) > 0 {
		return chosen, nil
	}
	var skipped []string
	for _, c := range all {
		switch {
		case c.Column == aside:
		case 2*c.numbers > c.Len():
			chosen, d.names = append(chosen, c), append(d.names, c.Name)
		default:
			skipped = append(skipped, c.Name)
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("%s: no column holds mostly numbers", d.source)
	}
	if len(skipped) > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("left out the columns that are mostly text or empty: %.300s", strings.Join(skipped, ", ")))
	}
	return chosen, nil
}

func survey(c *table.Column) column {
	found := column{Column: c, numbers: c.Len()}
	for i := range c.Runs() {
		run := c.Run(i)
		for code, value := range run.Values {
			if value <= found.largest && value >= -found.largest {
				continue
			}
			value = c.NumberOf(value)
			if finite(value) {
				found.largest = max(found.largest, math.Abs(value))
			} else {
				found.numbers -= bytes.Count(run.Codes, []byte{byte(code)})
			}
		}
	}
	return found
}

func (d *Data) keepWholeRows(t *table.Table, columns []column) {
	d.rows = learn.Indices(d.tableRows)
	lacks := make([]bool, d.tableRows)
	for _, c := range columns {
		if c.numbers < d.tableRows {
			for row, cell := range c.All() {
				lacks[row] = lacks[row] || !finite(c.NumberOf(cell))
			}
		}
	}
	first := slices.Index(lacks, true)
	if first < 0 {
		return
	}
	d.rows = slices.DeleteFunc(d.rows, func(row int32) bool { return lacks[row] })
	c := columns[slices.IndexFunc(columns, func(c column) bool { return !finite(c.Number(first)) })]
	d.Notes = append(d.Notes, fmt.Sprintf("left out %d of %d rows that lack a number; the first is %s, where %s is %.40q",
		len(lacks)-len(d.rows), len(lacks), t.Where(first), c.Name, c.Text(first)))
	vec.Parallel(len(columns), 1, func(c, _ int) { columns[c].findLargest(d.rows) })
}

// findLargest looks again, in some rows alone.
func (c *column) findLargest(rows []int32) {
	var scratch [table.RunRows]float64
	c.largest = 0
	for pick := range c.ByRun(rows) {
		codes, values := c.picked(pick, &scratch)
		for _, code := range codes {
			c.largest = max(c.largest, math.Abs(values[code]))
		}
	}
}

// picked is Pick.From with numbers in the place of words.
func (c *column) picked(pick *table.Pick, scratch *[table.RunRows]float64) (codes []uint8, values []float64) {
	codes, values = pick.From(c.Column)
	if len(c.Words) == 0 {
		return codes, values
	}
	for i, cell := range values {
		scratch[i] = c.NumberOf(cell)
	}
	return codes, scratch[:len(values)]
}

// sums are those of a column's offsets from its first value, and of their squares.
type sums struct{ offsets, squares float64 }

func (s sums) plus(codes []uint8, values []float64, perUnit, origin float64) sums {
	for _, code := range codes {
		offset := float64(values[code]*perUnit) - origin // a conversion forbids fusing, which would leave equal values unequal
		s.offsets, s.squares = s.offsets+offset, s.squares+offset*offset
	}
	return s
}

// measure finds the scales. That of a constant column turns it into zeros.
func (d *Data) measure(columns []column) {
	for _, c := range columns {
		first, perUnit := c.Number(int(d.rows[0])), 1/max(c.largest, 1e-300)
		d.scales = append(d.scales, scale{mean: first, perUnit: perUnit, unitMean: first * perUnit})
	}
	parts := make([][]sums, (len(d.rows)+rowsPerCore-1)/rowsPerCore)
	vec.Parallel(len(d.rows), rowsPerCore, func(lo, hi int) {
		var scratch [table.RunRows]float64
		part := make([]sums, len(columns))
		for pick := range columns[0].ByRun(d.rows[lo:hi]) {
			for c, s := range d.scales {
				if codes, values := columns[c].picked(pick, &scratch); len(values) > 1 || values[0] != s.mean {
					part[c] = part[c].plus(codes, values, s.perUnit, s.unitMean)
				}
			}
		}
		parts[lo/rowsPerCore] = part
	})
	for c := range d.scales {
		var offsets, squares float64
		for _, part := range parts {
			offsets, squares = offsets+part[c].offsets, squares+part[c].squares
		}
		s, n := &d.scales[c], float64(len(d.rows))
		if deviation := math.Sqrt(max(squares/n-offsets/n*offsets/n, 0)); deviation > 0 {
			s.unitMean, s.perDeviation = s.unitMean+offsets/n, 1/deviation
			s.mean, s.deviation = s.unitMean/s.perUnit, deviation/s.perUnit
		}
	}
}

// standardise writes the z-scores of the points from lo to before hi.
func (d *Data) standardise(columns []column, lo, hi int) {
	var scratch [table.RunRows]float64
	var scores [table.RunRows]float32
	buffer := make([]float32, len(columns)*table.RunRows)
	for pick := range columns[0].ByRun(d.rows[lo:hi]) {
		turned := vec.View(len(columns), pick.Rows, buffer)
		for c, s := range d.scales {
			codes, values := columns[c].picked(pick, &scratch)
			for i, value := range values {
				scores[uint8(i)] = float32((value*s.perUnit - s.unitMean) * s.perDeviation)
			}
			table.Expand(turned.Row(c), codes, &scores, len(values))
		}
		vec.Transpose(d.points.Slice(lo, lo+pick.Rows), turned)
		lo += pick.Rows
	}
}

// value turns a z-score into the table's units.
func (s scale) value(score float32) float64 { return s.mean + s.deviation*float64(score) }

// unscale turns a standardised point into the table's units. What lies below single precision is rounding, and is
// left off, so that a column of zeros has its centre at zero.
func (d *Data) unscale(point []float32) []float64 {
	values := make([]float64, len(point))
	for i, c := range d.scales {
		values[i] = c.value(point[i])
		if perUnit := math.Pow(10, 5-math.Floor(math.Log10(c.deviation))); perUnit >= 1 && finite(values[i]*perUnit) {
			values[i] = math.Round(values[i]*perUnit)/perUnit + 0
		}
	}
	return values
}
