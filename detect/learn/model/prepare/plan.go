package prepare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hark/hark/features/vec"
)

// Plan says what becomes of each column.
type Plan []Input

// Input is one column of a model. It holds numbers unless it has Categories.
type Input struct {
	Name string `json:"name"`
	// Categories each get an indicator. Any other value sets none.
	Categories []string `json:"categories,omitempty"`

	// Knee, if set, compresses x to sign(x)·ln(1 + |x|/Knee).
	Knee float64 `json:"knee,omitempty"`
	// Mean and Deviation standardise the compressed value. A missing value is set to the mean.
	Mean      float64 `json:"mean,omitempty"`
	Deviation float64 `json:"deviation,omitempty"`
	// Min and Max are the extremes in training, which stand in for infinities.
	Min float64 `json:"min,omitempty"`
	Max float64 `json:"max,omitempty"`
	// Flagged adds an indicator for missing values.
	Flagged bool `json:"flagged,omitempty"`
	// Dirty says that training met words in the column. They count as missing; elsewhere they are an error.
	Dirty bool `json:"dirty,omitempty"`
}

const (
	maxCategories = 16
	// A category, or the lack of a value, gets an indicator if at least one row in so many has it.
	rarestCategory = 1000
	rarestMissing  = 100
)

// NewPlan decides how to prepare columns from what training saw of them. Unless linear, it compresses skewed ones.
func NewPlan(stats []Stats, linear bool) Plan {
	plan := make(Plan, len(stats))
	vec.Parallel(len(stats), 1, func(c, _ int) {
		if s := stats[c]; len(s.Categories) > 0 {
			plan[c] = Input{Name: s.Name, Categories: commonest(s.Categories)}
		} else {
			plan[c] = planNumbers(s, linear)
		}
	})
	return plan
}

func commonest(counts map[string]int) []string {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	rows := 0
	for _, key := range keys {
		rows += counts[key]
	}
	kept := 1
	for len(keys) > 2 && kept < min(len(keys), maxCategories) && counts[keys[kept]] >= max(rows/rarestCategory, 2) {
		kept++
	}
	return keys[:kept]
}

func planNumbers(s Stats, linear bool) Input {
	absent := s.Missing + s.Words
	in := Input{Name: s.Name, Mean: s.Mean, Deviation: 1, Min: s.Min, Max: s.Max, Dirty: s.Words > 0,
		Flagged: absent >= max((s.Numbers+absent)/rarestMissing, 2)}
	if deviation := math.Sqrt(s.Squares / float64(s.Numbers)); deviation > 1e-30 {
		in.Deviation = deviation
	}
	if linear || len(s.Bins) <= 2 {
		return in
	}
	bins := slices.Sorted(maps.Keys(s.Bins))
	// The knee lies below nearly all values, so that compression does not depend on the column's unit.
	knee := sizeAt(0.001, bins, s.Bins)
	raw, compressed := shapeOf(bins, s.Bins, 0), shapeOf(bins, s.Bins, knee)
	// Bins are a tenth of their value wide, so they cannot show the skew of a narrow column.
	skewed := math.Abs(raw.skew) > max(1, math.Abs(compressed.skew)) && raw.deviation > 0.5*math.Abs(raw.mean)
	wide := s.Min >= 0 && sizeAt(0.9, bins, s.Bins) > 1000*sizeAt(0.1, bins, s.Bins)
	if skewed || wide {
		in.Knee, in.Mean, in.Deviation = knee, compressed.mean, compressed.deviation
	}
	return in
}

// sizeAt returns a quantile of the magnitudes other than 0.
func sizeAt(quantile float64, bins []uint16, counts map[uint16]int) float64 {
	sizes := slices.DeleteFunc(slices.Clone(bins), func(bin uint16) bool { return binMiddle(bin) == 0 })
	slices.SortStableFunc(sizes, func(a, b uint16) int { return cmp.Compare(a&^binSign, b&^binSign) })
	rows := 0
	for _, bin := range sizes {
		rows += counts[bin]
	}
	below := 0
	for _, bin := range sizes {
		below += counts[bin]
		if float64(below) >= quantile*float64(rows) {
			return math.Abs(binMiddle(bin))
		}
	}
	return 1
}

type shape struct{ mean, deviation, skew float64 }

func shapeOf(bins []uint16, counts map[uint16]int, knee float64) shape {
	var rows, sum, squares, cubes float64
	for _, bin := range bins {
		rows += float64(counts[bin])
		sum += float64(counts[bin]) * vec.Compress(binMiddle(bin), knee)
	}
	for _, bin := range bins {
		gap := vec.Compress(binMiddle(bin), knee) - sum/rows
		squares += float64(counts[bin]) * gap * gap
		cubes += float64(counts[bin]) * gap * gap * gap
	}
	deviation := math.Sqrt(squares / rows)
	return shape{sum / rows, deviation, cubes / rows / (deviation * deviation * deviation)}
}

// Width is how many numbers the column becomes.
func (in *Input) Width() int {
	switch {
	case len(in.Categories) > 0:
		return len(in.Categories)
	case in.Flagged:
		return 2
	}
	return 1
}

// Width is how many numbers a row becomes.
func (p Plan) Width() (width int) {
	for c := range p {
		width += p[c].Width()
	}
	return width
}

// Names lists the columns.
func (p Plan) Names() []string {
	names := make([]string, len(p))
	for c := range p {
		names[c] = p[c].Name
	}
	return names
}

// Check reports why a stored plan cannot be applied, if it cannot.
func (p Plan) Check() error {
	for _, in := range p {
		if len(in.Categories) == 0 && (in.Deviation <= 0 || in.Knee < 0) {
			return fmt.Errorf("the column %q has no scale", in.Name)
		}
	}
	return nil
}
