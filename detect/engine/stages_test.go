package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/radio"
)

func simulate(t *testing.T, name string, seconds float64) []capture.Record {
	scenario, err := sim.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	scenario.Seconds = min(scenario.Seconds, seconds)
	source, _, err := scenario.Open(1)
	if err != nil {
		t.Fatal(err)
	}
	records, err := capture.Collect(source)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

// transcript lists every callback of an analysis in order, and then what its frames show.
func transcript(t *testing.T, records []capture.Record, batchSize int) string {
	var out strings.Builder
	shown := timeline.New(timeline.About{})
	defer shown.Close()
	config := Config{
		Timeline:   shown,
		OnIncident: func(incident detect.Incident) { fmt.Fprintln(&out, incident) },
		OnWindow:   func(w detect.Window, s *Summary) { fmt.Fprintln(&out, w, s.Records, s.Statuses) },
	}
	config.Net.OnFlow = func(f *flow.Flow) { fmt.Fprintln(&out, *f) }
	config.Air.OnRow = func(row *radio.Row, condition string) { fmt.Fprintln(&out, *row, condition) }
	summary, err := Analyse(t.Context(), &capture.List{Records: records, BatchSize: batchSize}, config)
	if err != nil || summary.Incidents == 0 {
		t.Fatalf("%d incidents, %v", summary.Incidents, err)
	}
	for at := time.Second; at < summary.End.Sub(summary.Start); at += time.Second {
		frame := shown.At(at)
		fmt.Fprintln(&out, frame.Start, frame.Records, frame.Air, frame.Net)
	}
	return out.String()
}

func TestEveryResultIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, seconds := range map[string]float64{"jammers": 25, "floods": 20, "twin": 40} {
		records := simulate(t, name, seconds)
		runtime.GOMAXPROCS(1)
		// So large a batch fills the agenda many times.
		want := transcript(t, records, len(records))
		for cores, batchSize := range map[int]int{2: 1000, 3: 13, 64: 300} {
			runtime.GOMAXPROCS(cores)
			if transcript(t, records, batchSize) != want {
				t.Errorf("%s differs on %d cores", name, cores)
			}
		}
	}
}

// stalled gives its records, and then waits like a silent pipe.
type stalled struct {
	capture.List
	closed chan struct{}
}

func (s *stalled) Read(batch *capture.Batch) error {
	if len(s.Records) == 0 {
		<-s.closed
	}
	return s.List.Read(batch)
}

func TestCancellingEndsTheLastWindowWhileTheReaderWaits(t *testing.T) {
	source := &stalled{capture.List{Records: []capture.Record{arpAt(1e18), arpAt(1e18 + 1e9)}}, make(chan struct{})}
	defer close(source.closed)
	ctx, cancel := context.WithCancel(t.Context())
	var last detect.Window
	summary, err := Analyse(ctx, source, Config{OnWindow: func(w detect.Window, _ *Summary) {
		last = w
		cancel()
	}})
	if !errors.Is(err, context.Canceled) || summary.Records != 2 || !last.Last || last.Start != 1e18+1e9 {
		t.Errorf("%d records, the last window %+v, %v", summary.Records, last, err)
	}
}
