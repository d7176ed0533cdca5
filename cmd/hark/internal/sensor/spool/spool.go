// Package spool puts a bounded buffer before an output, so that a slow or dead reader cannot stop the sensor.
package spool

import (
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// Spool is an io.Writer that never fails. Each Write reaches the output whole or is dropped whole.
type Spool struct {
	// Patient makes Write wait for room, as long as the output takes something every few seconds.
	Patient atomic.Bool
	dropped atomic.Uint64
	limit   int
	filled  chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	waiting []byte
	emptied chan struct{} // closed when waiting is next taken
	closed  bool
}

const (
	// writeTimeout is how long an output may take nothing before it counts as stuck.
	writeTimeout = 5 * time.Second
	// After a write of less than smallWrite bytes, lines collect for gatherTime. Waking costs more than a line does.
	smallWrite, gatherTime = 64 << 10, time.Millisecond
)

// Start returns a spool that holds up to limit bytes while it writes as many to out. It tells onError of
// each write that fails.
func Start(out io.Writer, limit int, onError func(error)) *Spool {
	s := &Spool{limit: limit, filled: make(chan struct{}, 1), emptied: make(chan struct{}), done: make(chan struct{})}
	go func() {
		defer close(s.done)
		var batch []byte
		for closed := false; !closed; {
			<-s.filled
			s.mu.Lock()
			batch, s.waiting, closed = s.waiting, batch[:0], s.closed
			close(s.emptied)
			s.emptied = make(chan struct{})
			s.mu.Unlock()
			if len(batch) == 0 {
				continue
			}
			if _, err := out.Write(batch); err != nil {
				onError(err)
			}
			if len(batch) < smallWrite && !closed {
				time.Sleep(gatherTime)
			}
		}
	}()
	return s
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Spool) Write(p []byte) (int, error) {
	s.write(p, s.limit)
	return len(p), nil
}

// Urgent is Write for the lines that matter most, which have room of their own.
func (s *Spool) Urgent(p []byte) { s.write(p, s.limit+s.limit/4) }

func (s *Spool) write(p []byte, limit int) {
	for {
		emptied, fits := s.put(p, limit)
		if fits {
			return
		}
		if !s.Patient.Load() {
			s.dropped.Add(1)
			return
		}
		select {
		case <-emptied:
		case <-time.After(writeTimeout):
			s.Patient.Store(false)
		}
	}
}

func (s *Spool) put(p []byte, limit int) (emptied <-chan struct{}, fits bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) > 0 && len(s.waiting)+len(p) > limit {
		return s.emptied, false
	}
	s.waiting = append(s.waiting, p...)
	signal(s.filled)
	return nil, true
}

// Dropped counts the writes that found no room.
func (s *Spool) Dropped() uint64 { return s.dropped.Load() }

// Close writes what is waiting, unless the output is stuck.
func (s *Spool) Close() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	signal(s.filled)
	select {
	case <-s.done:
	case <-time.After(writeTimeout):
	}
}
