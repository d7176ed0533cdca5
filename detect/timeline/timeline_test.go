package timeline

import (
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/hark/hark/detect"
)

func filled(t *testing.T, about About, count int) *Timeline {
	timeline := New(about)
	t.Cleanup(func() { timeline.Close() })
	for i := range count {
		timeline.Append(&Frame{At: time.Duration(i) * Step, Span: Step, Records: 1, Net: &Net{ActiveFlows: i + 1}})
	}
	return timeline
}

func TestAReplayKeepsEveryFrameInBoundedMemory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	const count = 5000
	timeline, rng := filled(t, About{}, count), rand.New(rand.NewPCG(1, 1))
	for range 200 {
		first := rng.IntN(count - 300)
		from, length := time.Duration(first)*Step+Step/2, rng.IntN(300)
		frames := timeline.Between(from, from+time.Duration(length)*Step)
		if len(frames) != length+1 || frames[0].Net.ActiveFlows != first+1 || timeline.At(from).At != frames[0].At {
			t.Fatalf("%d frames from %d: got %d", length+1, first, len(frames))
		}
	}
	resident := 0
	for _, p := range timeline.frames.(*spilling).pages {
		resident += len(p.frames)
	}
	if left, _ := os.ReadDir(dir); resident > 2*residentPages*pageFrames || len(left) != 0 {
		t.Errorf("%d frames in memory, %d files left", resident, len(left))
	}
	if timeline.At(-1).At != 0 || timeline.At(time.Hour).Net.ActiveFlows != count {
		t.Error("positions outside the timeline must give its ends")
	}
}

func TestALiveTimelineThinsWithoutLosingCounts(t *testing.T) {
	const day = 2 * 86400
	timeline := filled(t, About{Live: true}, day)
	frames := timeline.Between(0, 48*time.Hour)
	var end time.Duration
	var records uint64
	for _, frame := range frames {
		if frame.At != end {
			t.Fatalf("a frame at %v follows one that ends at %v", frame.At, end)
		}
		end, records = end+frame.Span, records+frame.Records
	}
	if len(frames) > 1200 || records != day || frames[len(frames)-recentFrames+1].Span != Step {
		t.Errorf("%d frames hold %d records", len(frames), records)
	}
}

func TestIncidentsAreReplacedAndCapped(t *testing.T) {
	timeline := New(About{})
	timeline.Report(detect.Incident{ID: 1, Open: true})
	before := timeline.Incidents()
	timeline.Report(detect.Incident{ID: 1, Open: true, Kind: "sweep"})
	for id := range int64(MaxIncidents) {
		timeline.Report(detect.Incident{ID: id + 2})
	}
	if after := timeline.Incidents(); before[0].Kind != "" || after[0].Kind != "sweep" || len(after) > MaxIncidents || len(timeline.Extent().Warnings) != 1 {
		t.Errorf("first %+v of %d", after[0], len(after))
	}
}
