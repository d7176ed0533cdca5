package input

import (
	"bytes"
	"errors"
	"fmt"
	"os"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/steady"
	"github.com/hark/hark/capture/trace"
	"github.com/hark/hark/capture/unpack"
)

// openTrace opens a signal trace. It is tried last, so it may consume the stream.
func openTrace(path string, stream *unpack.Stream, options Options) (capture.Source, error) {
	head, _ := stream.Peek(stream.Buffered())
	if utf16 := head[0] >= 0xfe; !utf16 && bytes.IndexByte(head, 0) >= 0 {
		return nil, errOtherFormat
	}
	info, err := os.Stat(path)
	reader, err := trace.NewReader(stream, trace.Options{Rate: options.Rate, Live: err != nil || !info.Mode().IsRegular()})
	var other *trace.NotTraceError
	switch {
	case errors.As(err, &other):
		return nil, fmt.Errorf("%s: %w", errOtherFormat.Error(), err)
	case err != nil:
		return nil, err
	}
	return steady.New(reader), nil
}
