package input

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/unpack"
)

// SignalOptions describe raw IQ.
type SignalOptions struct{}

// openSignal opens IQ and sweeps.
func openSignal(_ string, _ *unpack.Stream, _ Options) (capture.Source, error) {
	return nil, errOtherFormat
}
