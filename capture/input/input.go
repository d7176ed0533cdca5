// Package input opens the files and pipes that a user names, and tells their formats by content.
package input

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/merge"
	"github.com/hark/hark/capture/pcap"
	"github.com/hark/hark/capture/steady"
	"github.com/hark/hark/capture/unpack"
)

// Options supply what a raw input does not say of itself.
type Options struct {
	// Rate is in samples a second for raw IQ, and in readings a second for a trace without times.
	Rate   float64
	Signal SignalOptions
}

// Open opens paths, of which "-" is standard input, and merges them by time.
// Every error and warning, now or while reading, names its file.
func Open(paths []string, options Options) (capture.Source, error) {
	var sources []capture.Source
	awake := new(int)
	for _, path := range paths {
		source, err := openPath(path, options)
		if info, statErr := os.Stat(path); err == nil && len(paths) > 1 && statErr == nil && info.Mode().IsRegular() {
			source, err = lull(source, awake, func() (capture.Source, error) { return openPath(path, options) })
		}
		if err != nil {
			return nil, errors.Join(err, merge.New(sources...).Close())
		}
		sources = append(sources, source)
	}
	return merge.New(sources...), nil
}

func openPath(path string, options Options) (capture.Source, error) {
	stream, err := unpack.Open(path)
	if err != nil {
		return nil, err
	}
	return FromStream(path, stream, options)
}

// FromStream reads one input that is already open, and takes over closing it.
func FromStream(path string, stream *unpack.Stream, options Options) (capture.Source, error) {
	source, err := recognise(path, stream, options)
	if err != nil {
		stream.Close()
		return nil, fmt.Errorf("%s: %w", unpack.Name(path), err)
	}
	return named{source, unpack.Name(path)}, nil
}

func recognise(path string, stream *unpack.Stream, options Options) (capture.Source, error) {
	head, err := stream.Peek(4)
	switch {
	case len(head) == 0 && errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case len(head) == 0:
		return nil, err
	case pcap.Is(head):
		reader, err := pcap.NewReader(stream)
		if err != nil {
			return nil, err
		}
		return steady.New(reader), nil
	}
	for _, open := range []func(string, *unpack.Stream, Options) (capture.Source, error){openSignal, openTrace} {
		if source, err := open(path, stream, options); !errors.Is(err, errOtherFormat) {
			return source, err
		}
	}
	return nil, errOtherFormat
}

// errOtherFormat is how an opener that has only peeked passes the input on to the next.
var errOtherFormat = errors.New("not a capture (pcap, pcapng), an IQ recording, a spectrum sweep or a signal trace")

// named puts the input's name on its errors and warnings.
type named struct {
	capture.Source
	name string
}

func (n named) Read(batch *capture.Batch) error {
	err := n.Source.Read(batch)
	for i, warning := range batch.Warnings {
		batch.Warnings[i] = n.name + ": " + warning
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", n.name, err)
	}
	return err
}
