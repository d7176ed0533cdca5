// Package metrics measures a classifier against known labels.
package metrics

import (
	"math"

	"github.com/hark/hark/features/vec"
)

// Tally counts predictions. Tallies of the parts of a table merge into that of the whole, and survive JSON.
type Tally struct {
	// Confusion counts rows by true class, then by predicted class.
	Confusion [][]int `json:"confusion"`
	// Loss is the sum of −ln p of each row's true class.
	Loss float64 `json:"loss"`
	// Ranks holds, for each class, how many rows got each level of score.
	Ranks []map[int32]Level `json:"ranks"`
}

// Level counts the rows of a class, and of the other classes, that got one score for that class.
type Level struct {
	Own    int `json:"own"`
	Others int `json:"others"`
}

// leastProbability bounds what one row can add to the log loss, at 16.1. Scores are 32-bit.
const leastProbability = 1e-7

// NewTally returns an empty tally.
func NewTally(classes int) *Tally {
	t := &Tally{}
	for range classes {
		t.Confusion = append(t.Confusion, make([]int, classes))
		t.Ranks = append(t.Ranks, map[int32]Level{})
	}
	return t
}

// Add counts rows of class probabilities. A true class beyond the last score is one that the model does not know.
func (t *Tally) Add(truth []int32, scores vec.Matrix) {
	for row, actual := range truth {
		own := float32(0)
		if int(actual) < scores.Cols {
			own = scores.Row(row)[actual]
		}
		t.Confusion[actual][vec.ArgMax(scores.Row(row))]++
		t.Loss -= math.Log(max(float64(own), leastProbability))
	}
	bits := 12
	if len(t.Ranks) > 32 { // a level for each row and class would take more memory than any learner
		bits = 8
	}
	// A class at a time, so that its levels stay in cache however many classes there are.
	byClass := scores.Slice(0, len(truth)).Transposed()
	vec.Parallel(byClass.Rows, 1, func(class, _ int) {
		levels := t.Ranks[class]
		for row, score := range byClass.Row(class) {
			key := rank(score, bits)
			level := levels[key]
			if class == int(truth[row]) {
				level.Own++
			} else {
				level.Others++
			}
			levels[key] = level
		}
	})
}

// rank orders scores, keeping so many bits of the distance to the nearer of 0 and 1, so that a tally stays small.
func rank(score float32, bits int) int32 {
	const half = 0x3f000000
	dropped := 23 - bits
	score = min(max(score, 0), 1)
	if score <= 0.5 {
		return int32(math.Float32bits(score) >> dropped)
	}
	return 2*half>>dropped - int32(math.Float32bits(1-score)>>dropped)
}

// Merge adds another tally of the same classes.
func (t *Tally) Merge(other *Tally) {
	t.Loss += other.Loss
	for class, row := range other.Confusion {
		for predicted, count := range row {
			t.Confusion[class][predicted] += count
		}
		for key, level := range other.Ranks[class] {
			sum := t.Ranks[class][key]
			t.Ranks[class][key] = Level{sum.Own + level.Own, sum.Others + level.Others}
		}
	}
}
