package train

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/features/table"
)

// FindLabels works out the classes from a label column's name and its values, each given once.
// Their order does not depend on that of the rows.
func FindLabels(column string, values, benign []string) (model.Labels, error) {
	if len(values) <= learn.MaxClasses { // more are refused or folded, and slow to sort
		values = slices.SortedFunc(slices.Values(values), compareLabels)
	}
	seen := fmt.Sprintf("%.200s", strings.Join(values, ", "))
	harmless := 0
	for _, value := range values {
		if slices.ContainsFunc(benign, func(name string) bool { return table.KeyOf(name) == table.KeyOf(value) }) {
			harmless++
		}
	}
	for _, name := range benign {
		if name != "" && !slices.ContainsFunc(values, func(value string) bool { return table.KeyOf(name) == table.KeyOf(value) }) {
			return model.Labels{}, fmt.Errorf("no row has the label %q; the column %q holds %s", name, column, seen)
		}
	}
	switch {
	case len(values) == 0:
		return model.Labels{}, fmt.Errorf("the label column %q is empty", column)
	case len(benign) > 0 && harmless < len(values):
		return model.Labels{Column: column, Classes: []string{model.Benign, model.Attack}, Benign: benign}, nil
	case len(benign) > 0 || len(values) == 1:
		return model.Labels{}, fmt.Errorf("all rows are of one class (%s); training needs two", seen)
	case len(values) > learn.MaxClasses:
		return model.Labels{}, fmt.Errorf("the label column %q has %d values; the limit is %d classes", column, len(values), learn.MaxClasses)
	}
	return model.Labels{Column: column, Classes: values}, nil
}

// compareLabels puts harmless labels first, then numbers by size and words by the alphabet.
func compareLabels(a, b string) int {
	if model.Harmless(a) != model.Harmless(b) {
		if model.Harmless(a) {
			return -1
		}
		return 1
	}
	a, b = table.KeyOf(a), table.KeyOf(b)
	x, _ := strconv.ParseFloat(a, 64) // a word counts as 0
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
}

// Values lists each value of a column once, as it was first spelled.
func Values(column *table.Column) (values []string) {
	seen := map[string]bool{"": true}
	for _, word := range column.Words {
		if !seen[word.Key()] {
			seen[word.Key()], values = true, append(values, word.Text)
		}
	}
	for cell := range column.Values() {
		if _, ok := table.WordOf(cell); !ok && !seen[column.KeyOf(cell)] {
			seen[column.KeyOf(cell)], values = true, append(values, column.KeyOf(cell))
		}
	}
	return values
}

// labelled lists the rows that have a class.
func labelled(classes []int32) []int32 {
	rows := make([]int32, 0, len(classes))
	for row, class := range classes {
		if class != model.Unlabelled {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func classSizes(rows, classOf []int32, classes int) []int {
	sizes := make([]int, classes)
	for _, row := range rows {
		sizes[classOf[row]]++
	}
	return sizes
}

// quotas counts the rows of each class, and shares so many places among the classes. The largest give way first.
func quotas(rows, classOf []int32, limit int) (sizes, wanted []int) {
	sizes = classSizes(rows, classOf, int(slices.Max(classOf))+1)
	quota, room := 0, limit
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		quota = max(room/(len(sizes)-i), 1)
		if size >= quota {
			break
		}
		room -= size
	}
	for _, size := range sizes {
		wanted = append(wanted, min(size, quota))
	}
	return sizes, wanted
}

// sample picks at most so many of the rows at random, in their order.
func sample(rows, classOf []int32, limit int, seed uint64) []int32 {
	if len(rows) <= limit {
		return rows
	}
	left, wanted := quotas(rows, classOf, limit)
	picked, random := make([]int32, 0, limit), learn.NewRand(seed)
	for _, row := range rows {
		class := classOf[row]
		if random.IntN(left[class]) < wanted[class] {
			picked = append(picked, row)
			wanted[class]--
		}
		left[class]--
	}
	return picked
}

// spread is sample for a few of many rows: it cuts each class into equal stretches, and draws once in each.
func spread(rows, classOf []int32, limit int) []int32 {
	if len(rows) <= limit {
		return rows
	}
	left, wanted := quotas(rows, classOf, limit)
	picked, random := make([]int32, 0, limit), learn.NewRand(0)
	// A class's next pick, and then its next stretch, come when it has so many rows left.
	picks, ends := make([]int, len(left)), slices.Clone(left)
	for _, row := range rows {
		class := classOf[row]
		if left[class] == ends[class] {
			stretch := left[class] / wanted[class]
			picks[class], ends[class] = left[class]-random.IntN(stretch), left[class]-stretch
			wanted[class]--
		}
		if left[class] == picks[class] {
			picked = append(picked, row)
		}
		left[class]--
	}
	return picked
}
