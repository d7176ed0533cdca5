package train

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// Fingerprints returns 64 bits for each row, which are equal for rows with equal values in the columns, however they
// are spelled. They do not depend on the other rows or on the order of the columns.
func Fingerprints(columns []*table.Column) []uint64 {
	words, salts := make([][]uint64, len(columns)), make([]uint64, len(columns))
	for c, column := range columns {
		salts[c] = hashText(table.KeyOf(column.Name))
		for _, word := range column.Words {
			value := math.Float64bits(word.Number + 0)
			if math.IsNaN(word.Number) {
				value = hashText(word.Key())
			}
			words[c] = append(words[c], value)
		}
	}
	prints := make([]uint64, columns[0].Len())
	vec.Parallel(columns[0].Runs(), 16, func(lo, hi int) {
		var hashes [table.RunRows]uint64
		for r := lo; r < hi; r++ {
			sums, common := prints[columns[0].Run(r).First:columns[0].Run(r).End()], uint64(0)
			for c, column := range columns {
				run, salt := column.Run(r), salts[c]
				for code, cell := range run.Values {
					value := math.Float64bits(cell + 0) // −0 becomes 0
					if math.IsNaN(cell) {
						value = 1
						if word, ok := table.WordOf(cell); ok {
							value = words[c][word]
						}
					}
					hashes[uint8(code)] = mix(value ^ salt)
				}
				if len(run.Values) == 1 {
					common += hashes[0]
					continue
				}
				for i, code := range run.Codes[:len(sums)] {
					sums[i] += hashes[code]
				}
			}
			for i := range sums {
				sums[i] += common
			}
		}
	})
	return prints
}

func hashText(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// groups gives each row a number, from 0 to count−1, that it shares with the rows that belong with it.
type groups struct {
	of    []int32
	count int
}

func groupsOf(prints []uint64) (g groups) {
	g.of, g.count = learn.Group(prints)
	return g
}

// among counts the groups that the rows, each listed once, belong to.
func (g groups) among(rows []int32) (count int) {
	if len(rows) == len(g.of) {
		return g.count
	}
	for _, size := range g.sizes(rows) {
		count += min(int(size), 1)
	}
	return count
}

func (g groups) sizes(rows []int32) []int32 {
	sizes := make([]int32, g.count)
	for _, row := range rows {
		sizes[g.of[row]]++
	}
	return sizes
}

// mergeCopies keeps one of the rows that agree in values and class. The n rows with the same values weigh 1 + ln n
// together, shared among their classes as their labels are: the odds stay as the table gives them, and a row
// repeated a million times does not drown the rest. The weights are nil if there are no copies.
func mergeCopies(rows, classOf []int32, copies groups) (kept []int32, weights []float32) {
	sizes := copies.sizes(rows)
	if slices.Max(sizes) <= 1 {
		return rows, nil
	}
	kept, weights = make([]int32, 0, len(rows)), make([]float32, 0, len(rows))
	// firsts holds 1 + the place of each group's first row, and others the places of its rows of other classes.
	firsts, others := make([]int32, copies.count), map[[2]int32]int32{}
	for _, row := range rows {
		group, fresh := copies.of[row], int32(len(kept))
		if firsts[group] == 0 {
			firsts[group] = fresh + 1
		}
		place := firsts[group] - 1
		if place != fresh && classOf[kept[place]] != classOf[row] {
			key := [2]int32{group, classOf[row]}
			others[key] = cmp.Or(others[key], fresh)
			place = others[key]
		}
		if place == fresh {
			kept, weights = append(kept, row), append(weights, 0)
		}
		weights[place]++
	}
	for i, row := range kept {
		if size := float64(sizes[copies.of[row]]); size > 1 {
			weights[i] *= float32((1 + math.Log(size)) / size)
		}
	}
	return kept, weights
}
