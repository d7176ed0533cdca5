// Package prepare turns a table's columns into the finite, scaled numbers that the learners take.
// Measure the training rows, merge the Stats if there are several parts, and apply the Plan that they give.
package prepare

import (
	"math"
	"runtime"
	"slices"

	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// Stats describes one column. The Stats of the parts of a table merge into those of the whole, and survive JSON.
type Stats struct {
	Name string `json:"name"`
	// In a column of numbers, each row counts in one of these.
	Numbers  int `json:"numbers"`
	Infinite int `json:"infinite"`
	Missing  int `json:"missing"`
	Words    int `json:"words"`

	Min  float64 `json:"min"`
	Max  float64 `json:"max"`
	Mean float64 `json:"mean"`
	// Squares is the sum of squared deviations from the mean.
	Squares float64 `json:"squares"`
	// Bins counts the numbers by sign, exponent and first three bits.
	Bins map[uint16]int `json:"bins,omitempty"`
	// Categories counts the rows by table.Column.Key, in a column that is read as categories.
	Categories map[string]int `json:"categories,omitempty"`
}

func usable(value float64) bool { return value >= -vec.Largest && value <= vec.Largest }

// A bin is the top of a 32-bit number: its sign, its exponent and three more bits.
const (
	binShift = 32 - 1 - 8 - 3
	binSign  = 1 << (31 - binShift)
)

func binOf(value float64) uint32 { return math.Float32bits(float32(value)) >> binShift }

// binMiddle is the value that stands for a bin's members.
func binMiddle(bin uint16) float64 {
	if bin&^binSign == 0 {
		return 0
	}
	return float64(math.Float32frombits(uint32(bin)<<binShift | 1<<(binShift-1)))
}

// hasWords says that a column holds words that stand for no number.
func hasWords(column *table.Column) bool {
	return slices.ContainsFunc(column.Words, func(word table.Word) bool { return math.IsNaN(word.Number) })
}

// Categorical says whether a column is read as categories. A few words among many numbers are missing values.
func Categorical(column *table.Column) bool {
	if !hasWords(column) {
		return false
	}
	words, numbers := 0, 0
	for _, cell := range column.All() {
		if !math.IsNaN(column.NumberOf(cell)) {
			numbers++
		} else if _, ok := table.WordOf(cell); ok {
			words++
		}
	}
	return words > numbers/10
}

// Measure describes the listed rows of each column. Those for which categorical is true are counted by value.
func Measure(columns []*table.Column, rows []int32, categorical func(*table.Column) bool) []Stats {
	stats := make([]Stats, len(columns))
	// The runs of neighbouring columns lie together in memory, so several are read side by side.
	together := max(len(columns)/(2*runtime.GOMAXPROCS(0))+1, 4)
	vec.Parallel(len(columns), together, func(lo, hi int) {
		sums, scratch := make([]*moments, hi), new(runScratch)
		for c := lo; c < hi; c++ {
			if categorical(columns[c]) {
				stats[c] = countCategories(columns[c], rows)
			} else {
				sums[c] = &moments{Stats: Stats{Name: columns[c].Name}}
			}
		}
		for pick := range columns[lo].ByRun(rows) {
			for c := lo; c < hi; c++ {
				if sums[c] != nil {
					sums[c].add(columns[c], pick, scratch)
				}
			}
		}
		for c := lo; c < hi; c++ {
			if sums[c] != nil {
				stats[c] = sums[c].finish()
			}
		}
	})
	return stats
}

func countCategories(column *table.Column, rows []int32) Stats {
	s := Stats{Name: column.Name, Categories: map[string]int{}}
	words := make([]int, len(column.Words))
	for pick := range column.ByRun(rows) {
		codes, cells := pick.From(column)
		for _, code := range codes {
			cell := cells[code]
			if word, ok := table.WordOf(cell); ok {
				words[word]++
			} else if math.IsNaN(cell) {
				s.Missing++
			} else {
				s.Categories[column.KeyOf(cell)]++
			}
		}
	}
	for word, count := range words {
		if count > 0 {
			s.Categories[column.Words[word].Key()] += count
		}
	}
	if s.Missing > 0 {
		s.Categories[""] = s.Missing
	}
	return s
}

// moments measures a column of numbers. Its sums run from the first one, which keeps their precision.
type moments struct {
	Stats
	origin, sum, squares float64
	bins                 [1 << (32 - binShift)]int32
}

// runScratch holds numbers for each value of a run.
type runScratch struct {
	offsets [table.RunRows]float64
	// Rows take turns between two counters, so that equal values do not wait for each other.
	uses [table.RunRows][2]int32
}

// add counts some rows of a run. It sums in the order of the rows, so that the result does not depend on the runs.
func (m *moments) add(column *table.Column, pick *table.Pick, s *runScratch) {
	codes, cells := pick.From(column)
	for i := 0; m.Numbers == 0 && i < len(codes); i++ {
		if value := column.NumberOf(cells[codes[i]]); usable(value) {
			m.origin, m.Min, m.Max = value, value, value
			break
		}
	}
	for code, value := range cells {
		if !usable(value) {
			value = column.NumberOf(value)
			if !usable(value) {
				value = m.origin
			}
		}
		s.offsets[uint8(code)], s.uses[uint8(code)] = value-m.origin, [2]int32{}
	}
	if len(cells) == 1 && s.offsets[0] == 0 {
		s.uses[0][0] = int32(len(codes))
	} else {
		m.sum, m.squares = s.sumRows(codes, m.sum, m.squares)
	}
	low, high, numbers := m.Min, m.Max, 0
	for code, cell := range cells {
		value, count := cell, s.uses[uint8(code)][0]+s.uses[uint8(code)][1]
		if !usable(value) {
			value = column.NumberOf(cell)
			if !usable(value) {
				m.countOdd(cell, value, int(count))
				continue
			}
		}
		if value < low && count > 0 {
			low = value
		} else if value > high && count > 0 {
			high = value
		}
		numbers += int(count)
		m.bins[binOf(value)] += count
	}
	m.Min, m.Max, m.Numbers = low, high, m.Numbers+numbers
}

func (s *runScratch) sumRows(codes []uint8, sum, squares float64) (float64, float64) {
	for i, code := range codes {
		offset := s.offsets[code]
		sum += offset
		squares += offset * offset
		s.uses[code][i&1]++
	}
	return sum, squares
}

func (m *moments) finish() Stats {
	s := m.Stats
	s.Bins = map[uint16]int{}
	for bin, count := range &m.bins {
		if count > 0 {
			s.Bins[uint16(bin)] = int(count)
		}
	}
	if n := float64(s.Numbers); n > 0 {
		s.Mean, s.Squares = m.origin+m.sum/n, max(m.squares-m.sum*m.sum/n, 0)
	}
	return s
}

func (s *Stats) countOdd(cell, value float64, rows int) {
	switch _, word := table.WordOf(cell); {
	case !math.IsNaN(value):
		s.Infinite += rows
	case word:
		s.Words += rows
	default:
		s.Missing += rows
	}
}

// Merge adds the Stats of other rows of the same column.
func (s *Stats) Merge(other Stats) {
	if s.Numbers == 0 {
		s.Min, s.Max = other.Min, other.Max
	}
	if a, b := float64(s.Numbers), float64(other.Numbers); b > 0 {
		gap := other.Mean - s.Mean
		s.Min, s.Max = min(s.Min, other.Min), max(s.Max, other.Max)
		s.Mean, s.Squares = s.Mean+gap*b/(a+b), s.Squares+other.Squares+gap*gap*a*b/(a+b)
	}
	s.Numbers += other.Numbers
	s.Infinite += other.Infinite
	s.Missing += other.Missing
	s.Words += other.Words
	s.Bins, s.Categories = addCounts(s.Bins, other.Bins), addCounts(s.Categories, other.Categories)
}

func addCounts[Key comparable](sum, other map[Key]int) map[Key]int {
	if sum == nil && other != nil {
		sum = map[Key]int{}
	}
	for key, count := range other {
		sum[key] += count
	}
	return sum
}
