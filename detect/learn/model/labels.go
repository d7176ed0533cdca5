package model

import (
	"math"
	"slices"

	"github.com/hark/hark/features/table"
)

// The classes of a model whose labels were folded into two.
const (
	Benign = "benign"
	Attack = "attack"
)

// Unlabelled is the class of a row whose label is empty.
const Unlabelled = -1

// Labels leads from a table's labels to a model's classes.
type Labels struct {
	Column string `json:"column"`
	// Classes begin with the harmless one, if its name shows which that is.
	Classes []string `json:"classes"`
	// Benign, if set, lists the labels of the class Benign. Every other label is an Attack.
	Benign []string `json:"benign,omitempty"`
}

// Harmless recognises the usual names for "no attack".
func Harmless(label string) bool {
	switch table.KeyOf(label) {
	case Benign, "normal", "clean", "clear", "none", "-", "0", "ok", "legitimate", "benigntraffic", "background", "negative":
		return true
	}
	return false
}

// Encode returns the class of each row of a label column. Labels that are none of the classes get the numbers
// after them, and their names are returned.
func (l Labels) Encode(column *table.Column) (classes []int32, unknown []string) {
	known := map[string]int32{"": Unlabelled}
	for class, name := range l.Classes {
		known[table.KeyOf(name)] = int32(class)
	}
	for _, name := range l.Benign {
		known[table.KeyOf(name)] = 0
	}
	classOf := func(key, text string) int32 {
		class, ok := known[key]
		switch {
		case ok:
			return class
		case len(l.Benign) > 0:
			return 1
		}
		known[key] = int32(len(l.Classes) + len(unknown))
		unknown = append(unknown, text)
		return known[key]
	}
	byWord := make([]int32, len(column.Words))
	for i, word := range column.Words {
		byWord[i] = classOf(word.Key(), word.Text)
	}
	classes = slices.Repeat([]int32{known[""]}, column.Len())
	for row, cell := range column.All() {
		if word, ok := table.WordOf(cell); ok {
			classes[row] = byWord[word]
		} else if !math.IsNaN(cell) {
			classes[row] = classOf(column.Key(row), column.Text(row))
		}
	}
	return classes, unknown
}
