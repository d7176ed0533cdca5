package merge

import (
	"cmp"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hark/hark/capture"
)

func TestMatchesAStableSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var sources []capture.Source
		var want []capture.Record
		for input := range rapid.IntRange(2, 5).Draw(t, "inputs") {
			list := &capture.List{BatchSize: rapid.IntRange(1, 5).Draw(t, "batch")}
			for i, time := range slices.Sorted(slices.Values(rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "times"))) {
				list.Records = append(list.Records, capture.Record{Time: capture.Time(time), Data: []byte{byte(i)}})
				want = append(want, list.Records[i])
				want[len(want)-1].Input = uint8(input)
			}
			sources = append(sources, list)
		}
		slices.SortStableFunc(want, func(a, b capture.Record) int { return cmp.Compare(a.Time, b.Time) })
		if got, err := capture.Collect(New(sources...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v; want %v", got, err, want)
		}
	})
}
