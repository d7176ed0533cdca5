package sim

import (
	"fmt"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim/traffic"
)

// trafficPart is a scenario's [traffic] table.
type trafficPart traffic.Scene

func (p *trafficPart) recordings(s setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	source, labels, err := (*traffic.Scene)(p).Play(s.seed, s.start, s.duration)
	if err != nil {
		return nil, fmt.Errorf("traffic: %w", err)
	}
	return []Recording{packetRecording(trafficFile, capture.LinkEthernet, source, labels)}, nil
}
