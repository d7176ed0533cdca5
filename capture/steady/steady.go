// Package steady mends single records with a wild time, before they can upset a merge or pass for a silence.
package steady

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
)

// slack is how far a record may lie from its neighbours without suspicion.
const slack = capture.Time(time.Second)

// source gives a stray record the time of a neighbour. It holds a suspect back until the next record is known.
type source struct {
	capture.Source
	previous capture.Time
	started  bool
	held     []capture.Record // at most one
	err      error
	mended   bool
}

// New wraps a source.
func New(input capture.Source) capture.Source { return &source{Source: input} }

func (s *source) Read(batch *capture.Batch) error {
	if s.err != nil {
		batch.Reset()
		return s.err
	}
	for {
		s.err = s.Source.Read(batch)
		batch.Records = slices.Insert(batch.Records, 0, s.held...)
		s.held = s.held[:0]
		if s.err == nil {
			s.mend(batch)
		}
		if len(batch.Records) > 0 {
			return nil
		}
		if s.err != nil {
			return s.err
		}
	}
}

func (s *source) mend(batch *capture.Batch) {
	records := batch.Records
	for i := range records {
		record := &records[i]
		if s.started && uint64(record.Time-s.previous+slack) <= uint64(2*slack) {
			s.previous = record.Time
			continue
		}
		if i == len(records)-1 {
			record.Data = slices.Clone(record.Data)
			s.held, batch.Records = append(s.held, *record), records[:i]
			return
		}
		next := records[i+1].Time
		if !s.started {
			s.previous, s.started = min(next, record.Time), true
		}
		early := record.Time < s.previous && next >= s.previous-slack
		late := record.Time > s.previous && next < record.Time-slack
		if early || late {
			record.Time = s.previous
			if !s.mended {
				s.mended = true
				batch.Warnings = append(batch.Warnings, "a record with a stray time was given its neighbour's")
			}
		}
		s.previous = record.Time
	}
}
