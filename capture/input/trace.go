package input

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/unpack"
)

// openTrace opens a signal trace.
func openTrace(_ string, _ *unpack.Stream, _ Options) (capture.Source, error) {
	return nil, errOtherFormat
}
