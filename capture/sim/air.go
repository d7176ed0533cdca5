package sim

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim/air"
)

// airPart is a scenario's [air] table.
type airPart air.Scene

func (p *airPart) recordings(s setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	source, labels, err := air.New(air.Scene(*p), s.seed, s.start, s.duration)
	return []Recording{packetRecording(airFile, capture.LinkRadiotap, source, labels)}, err
}
