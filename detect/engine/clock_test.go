package engine

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

// arpAt is a record that gives the detectors nothing to do.
func arpAt(t capture.Time) capture.Record {
	return capture.Record{Time: t, Link: capture.LinkEthernet, Data: append(make([]byte, 12), 0x08, 0x06), Length: 60}
}

func windowsOf(t *testing.T, batchSize int, records ...capture.Record) (windows []detect.Window, _ Summary, _ *timeline.Timeline) {
	shown := timeline.New(timeline.About{})
	t.Cleanup(func() { shown.Close() })
	config := Config{Timeline: shown, OnWindow: func(w detect.Window, _ *Summary) { windows = append(windows, w) }}
	summary, err := Analyse(t.Context(), &capture.List{Records: records, BatchSize: batchSize}, config)
	if err != nil {
		t.Fatal(err)
	}
	return windows, summary, shown
}

func TestWindowsTileWhateverTheStampsDo(t *testing.T) {
	jumps := []time.Duration{0, time.Millisecond, 150 * time.Millisecond, -time.Millisecond, -3 * time.Second, 7 * time.Second, 1e18, -1e18}
	rapid.Check(t, func(rt *rapid.T) {
		var records []capture.Record
		stamp := capture.Time(2e18)
		for _, jump := range rapid.SliceOfN(rapid.SampledFrom(jumps), 1, 30).Draw(rt, "jumps") {
			stamp = min(max(stamp.Add(jump), 0), 4e18)
			records = append(records, arpAt(stamp))
		}
		windows, summary, shown := windowsOf(t, rapid.IntRange(1, 30).Draw(rt, "batch"), records...)
		for i, w := range windows {
			if w.End <= w.Start || i > 0 && w.Start != windows[i-1].End || w.Last != (i == len(windows)-1) {
				rt.Fatalf("window %d is %+v", i, w)
			}
		}
		count := len(records)
		if extent := shown.Extent(); len(windows) > 55*count || extent.Records != uint64(count) || extent.End > time.Duration(count)*31*time.Second {
			rt.Fatalf("%d windows and %+v for %d records", len(windows), extent, count)
		}
		if off := summary.End.Sub(stamp); off < 0 || off > disorder {
			rt.Fatalf("the last record is reported %v from its stamp", off)
		}
	})
}

func TestTimeRunsOnAfterAStepBack(t *testing.T) {
	var c clock
	c.advance(1e18)
	first, shifted := c.advance(5e9)
	if second, _ := c.advance(65e9); !shifted || second.Sub(first) != time.Minute {
		t.Errorf("a minute after the step lasted %v", second.Sub(first))
	}
}

func TestLossMarksTheWindowsAroundIt(t *testing.T) {
	loss := capture.Record{Kind: capture.KindLoss, Time: 1.35e9, Length: 9}
	windows, summary, _ := windowsOf(t, 0, arpAt(1e9), arpAt(1.15e9), loss, arpAt(1.45e9), capture.Record{Kind: capture.KindTick, Time: 1.65e9})
	marks := ""
	for _, w := range windows {
		marks += map[bool]string{true: "x", false: "."}[w.Incomplete]
	}
	if marks != ".xxxx.." || summary.Dropped != 9 || summary.Records != 3 || windows[0].Attended || !windows[5].Attended {
		t.Errorf("windows %s, summary %+v", marks, summary)
	}
}
