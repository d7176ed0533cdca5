// Package live makes sources that run on the wall clock: a network interface, and a pipe.
package live

import (
	"time"

	"github.com/hark/hark/capture"
)

const (
	// stall is how long a pipe may be silent before the window that it left open is judged.
	stall = 400 * time.Millisecond
	// nudgeBy moves capture time past the end of that window.
	nudgeBy = 100 * time.Millisecond
)

// pipe sends one nudge after a stall. It sends no ticks, since a silent pipe proves no silence on the air:
// the writer may be buffering, or its connection gone.
type pipe struct {
	capture.Source
	spare   capture.Batch // the reading goroutine's while reading is set
	reading bool
	done    chan error
	last    capture.Time
	owed    bool // a record has come since the last nudge
}

// Pipe wraps a source that is written as things happen.
func Pipe(source capture.Source) capture.Source {
	return &pipe{Source: source, done: make(chan error, 1)}
}

func (p *pipe) Read(batch *capture.Batch) error {
	if !p.reading {
		p.reading = true
		go func() { p.done <- p.Source.Read(&p.spare) }()
	}
	var stalled <-chan time.Time
	if p.owed {
		stalled = time.After(stall)
	}
	select {
	case <-stalled:
		p.owed = false
		batch.Reset()
		batch.Append(capture.Record{Kind: capture.KindNudge, Time: p.last.Add(nudgeBy)})
		return nil
	case err := <-p.done:
		p.reading, *batch, p.spare = false, p.spare, *batch
		if n := len(batch.Records); n > 0 {
			p.last, p.owed = batch.Records[n-1].Time, true
		}
		return err
	}
}
