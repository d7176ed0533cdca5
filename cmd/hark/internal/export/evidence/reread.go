package evidence

import (
	"errors"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/features/packet"
)

var errEnough = errors.New("no more records are needed")

// Reread yields all of an incident's records from a second reading of the input in which it was found.
func Reread(open func() (capture.Source, error), incident *detect.Incident, margin time.Duration) Items {
	return func(yield func(Item, error) bool) {
		source, err := open()
		if err != nil {
			yield(Item{}, err)
			return
		}
		defer source.Close()
		wanted := newSelector(incident, margin)
		var decoder packet.Decoder
		var rows packet.Rows
		run := detect.Run{Records: make([]capture.Record, 1)}
		err = capture.Each(source, func(record *capture.Record) error {
			if !record.Heard() {
				return nil
			}
			run.First++
			if wanted.records.Last != 0 && run.First > wanted.records.Last && record.Time > wanted.to {
				return errEnough
			}
			rows.Reset()
			if record.Kind == capture.KindPacket && record.Link.Supported() {
				decoder.Decode(&rows, record, run.First)
			}
			run.Records[0], run.Frames, run.Packets = *record, rows.Frames, rows.Packets
			var f facts
			(&describer{run: &run}).describe(0, &f)
			if wanted.wants(&f) && !yield(Item{run.First, *record}, nil) {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(Item{}, err)
		}
	}
}
