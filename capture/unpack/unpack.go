// Package unpack opens files and streams that may be compressed with gzip or zstd.
package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// maxWindow bounds what a zstd header can make the decoder allocate. Levels up to 20 fit.
const maxWindow = 32 << 20

// Stream is the plain content of an input. Peek shows its first 64 KiB.
type Stream struct {
	*bufio.Reader
	// Packed says that the input was compressed.
	Packed bool
	input  io.Reader
}

// Open opens a file, a FIFO or Stdin. Its errors name the path.
func Open(path string) (*Stream, error) {
	file := os.Stdin
	if path != Stdin {
		var err error
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	stream, err := Reader(file)
	if err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", Name(path), err)
	}
	return stream, nil
}

// Name is how messages speak of a path.
func Name(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// Reader unpacks input if its content is compressed.
func Reader(input io.Reader) (*Stream, error) {
	const peekable = 64 << 10
	buffered := bufio.NewReaderSize(input, peekable)
	magic, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	var plain io.Reader
	switch {
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b, 8}):
		plain, err = gzip.NewReader(buffered)
	case bytes.Equal(magic, []byte{0x28, 0xb5, 0x2f, 0xfd}), len(magic) == 4 && magic[0]>>4 == 5 && string(magic[1:]) == "\x2a\x4d\x18":
		// The second form is a skippable frame, with which pzstd begins. A concurrency of 1 starts no goroutine.
		plain, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	default:
		return &Stream{Reader: buffered, input: input}, nil
	}
	if err != nil {
		return nil, err
	}
	return &Stream{Reader: bufio.NewReaderSize(plain, peekable), Packed: true, input: input}, nil
}

// Close closes the input, if it can be closed.
func (s *Stream) Close() error {
	if closer, ok := s.input.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
