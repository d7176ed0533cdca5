package engine

import (
	"context"
	"runtime"

	"github.com/hark/hark/capture"
)

// inFlight is the number of batches that the stages share.
const inFlight = 16

// runStages leads a source's batches through the reader and the early paths to consume, which it calls on the caller's
// goroutine. It returns the error that ended the source, or the cause of ctx.
func runStages(ctx context.Context, source capture.Source, config *Config, consume func(*batch)) error {
	free, ready := make(chan *batch, inFlight), make(chan *batch, inFlight)
	resume, stop := make(chan struct{}), make(chan struct{})
	defer close(stop)
	for range inFlight {
		free <- new(batch)
	}
	first := &reader{source: source, handPackets: config.OnRun != nil}
	second := &early{options: config.Options, timeline: config.Timeline, out: ready, resume: resume}
	second.pathsOf(0)
	// The reader may be waiting for input, so an empty batch ends the analysis.
	unwatch := context.AfterFunc(ctx, func() { second.take(&batch{err: context.Cause(ctx)}) })
	defer unwatch()
	go func() {
		// With two cores the first two stages share one. Three goroutines would take turns, and lose their caches.
		if runtime.GOMAXPROCS(0) <= 2 {
			first.run(free, second.take, stop)
			return
		}
		decoded := make(chan *batch, inFlight)
		defer close(decoded)
		go func() {
			for b := range decoded {
				second.take(b)
			}
		}()
		first.run(free, func(b *batch) { decoded <- b }, stop)
	}()

	var spent []*batch
	for {
		b := <-ready
		consume(b)
		if b.agenda.partial {
			resume <- struct{}{}
			continue
		}
		if b.err != nil {
			return b.err
		}
		// Waking the reader costs as much as analysing a hundred packets, so it is woken for several batches at once.
		spent = append(spent, b)
		if len(ready) <= inFlight/4 {
			for _, b := range spent {
				free <- b
			}
			spent = spent[:0]
		}
	}
}
