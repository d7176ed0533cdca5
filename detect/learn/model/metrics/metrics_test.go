package metrics

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hark/hark/features/vec"
)

// The wanted figures are scikit-learn's.
func TestFiguresOfThreeClasses(t *testing.T) {
	tally := NewTally(3)
	tally.Add([]int32{0, 0, 0, 0, 1, 1, 1, 2, 2}, vec.View(9, 3, []float32{
		.7, .2, .1, .5, .3, .2, .2, .5, .3, .6, .1, .3, .1, .8, .1, .5, .3, .2, .2, .6, .2, .1, .2, .7, .3, .4, .3}))
	s := tally.Summary([]string{"a", "b", "c"})
	got := []Figure{s.Accuracy, s.BalancedAccuracy, s.Precision, s.F1, s.MCC, s.LogLoss, s.AUC}
	for i, want := range []float64{0.6666667, 0.6388889, 0.7500000, 0.6626984, 0.4803845, 0.7409639, 0.8798942} {
		if math.Abs(float64(got[i])-want) > 1e-6 {
			t.Errorf("figure %d: got %v, want %v", i, got[i], want)
		}
	}
	if s.Majority != (Baseline{"a", 4.0 / 9, 1.0 / 3}) || s.Classes[1].Specificity != 4.0/6 || s.Precisions[0][1] != 0.25 || s.Recalls[2][1] != 0.5 {
		t.Errorf("got %+v", s)
	}
}

func TestMergedAreaIsTheShareOfOrderedPairs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		truth := append(rapid.SliceOfN(rapid.Int32Range(0, 1), 0, 200).Draw(t, "truth"), 0, 1)
		var scores vec.Matrix
		for range truth {
			p := float32(rapid.IntRange(0, 64).Draw(t, "score")) / 64
			scores.AppendRow([]float32{1 - p, p})
		}
		var ordered, pairs float64
		for i := range truth {
			for j := range truth {
				if a, b := scores.Row(i)[1], scores.Row(j)[1]; truth[i] == 1 && truth[j] == 0 {
					pairs++
					if a > b {
						ordered++
					} else if a == b {
						ordered += 0.5
					}
				}
			}
		}
		cut := rapid.IntRange(0, len(truth)).Draw(t, "cut")
		whole, part, sent := NewTally(2), NewTally(2), &Tally{}
		whole.Add(truth[:cut], scores.Slice(0, cut))
		part.Add(truth[cut:], scores.Slice(cut, len(truth)))
		if text, err := json.Marshal(part); err != nil || json.Unmarshal(text, sent) != nil {
			t.Fatal("a tally does not survive JSON")
		}
		whole.Merge(sent)
		s := whole.Summary([]string{"no", "yes"})
		if math.Abs(float64(s.AUC)-ordered/pairs) > 1e-9 || s.Rows != len(truth) {
			t.Fatalf("got %v on %d rows, want %v", s.AUC, s.Rows, ordered/pairs)
		}
		if roc := s.Classes[1].ROC; !slices.IsSorted(roc.FPR) || !slices.IsSorted(roc.TPR) || roc.FPR[len(roc.FPR)-1] != 1 || roc.TPR[len(roc.TPR)-1] != 1 {
			t.Fatalf("the curve is %v", roc)
		}
	})
}

func TestWhatCannotBeMeasuredIsNull(t *testing.T) {
	tally := NewTally(2)
	tally.Add([]int32{0}, vec.View(1, 2, []float32{1, 0}))
	text, err := json.Marshal(tally.Summary([]string{"no", "yes"}))
	var s Summary
	if err != nil || json.Unmarshal(text, &s) != nil || s.AUC.Defined() || s.Recall.Defined() || s.BalancedAccuracy != 1 {
		t.Errorf("got %s, %v", text, err)
	}
}

func TestManyClassesKeepTheirAreaInFewLevels(t *testing.T) {
	const classes, rows = 40, 10_000
	truth, scores := make([]int32, rows), vec.NewMatrix(rows, classes)
	for row := range rows {
		// Half of the others score below all rows of class 0, and half lie among them.
		scores.Row(row)[0] = 0.1 + 0.3*float32(row)/rows
		if row < rows/3 || row%2 == 0 {
			truth[row] = 1
		}
	}
	tally := NewTally(classes)
	tally.Add(truth, scores)
	if area := tally.Summary(make([]string, classes)).Classes[0].AUC; math.Abs(float64(area)-0.75) > 1e-3 || len(tally.Ranks[0]) > 520 {
		t.Errorf("an area of %v in %d levels, want 0.75", area, len(tally.Ranks[0]))
	}
}
