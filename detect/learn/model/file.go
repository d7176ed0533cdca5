package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/hark/hark/capture/atomicfile"
	"github.com/hark/hark/capture/unpack"
	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/model/metrics"
	"github.com/hark/hark/features/vec"
)

// A model file is the line "hark model 1", the size of its body, the body, and the body's CRC-32. The body holds, for
// each model, its Card as JSON and then its classifier, each after its size. Numbers are 32-bit little-endian.
const (
	magic   = "hark model "
	version = "1\n"
	// MaxSize bounds the body of a file.
	MaxSize = 1 << 30
	// A file of middling size, which may be embedded, is gzipped. A tiny one would gain no room on disk, and a large
	// one would take longer than its training.
	packedFrom, packedBelow = 4 << 10, 2 << 20
)

// Save writes the file atomically, for its owner alone: any model tells of its table, and some hold the rows.
func (f File) Save(path string) error { return atomicfile.Write(path, 0o600, f.Write) }

// Spare refuses a path at which Save would replace anything but a model.
func Spare(path string, tables ...string) error {
	return atomicfile.Spare(path, "a model", magic+version, tables...)
}

// Write writes the stored form.
func (f File) Write(w io.Writer) error {
	var body [][]byte
	for _, m := range f {
		card, err := json.Marshal(m.Card)
		if err != nil {
			return err
		}
		classifier, size := piecesOf(m.Classifier), 0
		for _, piece := range classifier {
			size += len(piece)
		}
		body = append(append(body, word(len(card)), card, word(size)), classifier...)
	}
	size, checksum := 0, uint32(0)
	for _, piece := range body {
		size, checksum = size+len(piece), crc32.Update(checksum, crc32.IEEETable, piece)
	}
	if size > MaxSize {
		return fmt.Errorf("the model takes %d MB; the limit is %d MB", size>>20, MaxSize>>20)
	}
	pieces := slices.Concat([][]byte{[]byte(magic + version), word(size)}, body, [][]byte{word(int(checksum))})
	if size < packedFrom || size >= packedBelow {
		return writeAll(w, pieces)
	}
	packer := gzip.NewWriter(w)
	return errors.Join(writeAll(packer, pieces), packer.Close())
}

func piecesOf(c learn.Classifier) [][]byte {
	if bulky, ok := c.(learn.Bulky); ok {
		return bulky.Pieces()
	}
	return [][]byte{c.Encode()}
}

func word(n int) []byte { return binary.LittleEndian.AppendUint32(nil, uint32(n)) }

func writeAll(w io.Writer, pieces [][]byte) error {
	for _, piece := range pieces {
		if _, err := w.Write(piece); err != nil {
			return err
		}
	}
	return nil
}

// Load reads a model file. Its errors name the path.
func Load(path string) (File, error) {
	input, err := unpack.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	file, err := read(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", unpack.Name(path), err)
	}
	return file, nil
}

// Decode reads the stored form from memory.
func Decode(stored []byte) (File, error) {
	input, err := unpack.Reader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	return read(input)
}

func damaged(why error) error { return fmt.Errorf("%w: %w", learn.ErrDamaged, why) }

func read(input *unpack.Stream) (File, error) {
	const headSize = len(magic) + len(version) + 4
	head, err := input.Peek(headSize)
	switch {
	case err != nil && (input.Packed || bytes.HasPrefix(head, []byte(magic))):
		return nil, damaged(errors.New("it ends early"))
	case !bytes.HasPrefix(head, []byte(magic)):
		return nil, errors.New("not a hark model")
	case !bytes.HasPrefix(head, []byte(magic+version)):
		return nil, fmt.Errorf("the model has format %q; this hark reads format %s", bytes.TrimSpace(head[len(magic):headSize-4]), version[:1])
	}
	size := int(binary.LittleEndian.Uint32(head[headSize-4:]))
	if size > MaxSize {
		return nil, damaged(fmt.Errorf("it claims more than the limit of %d MB", MaxSize>>20))
	}
	// A claimed size is believed only up to a point: the rest of the room grows with what is read.
	whole := bytes.NewBuffer(vec.Make[byte](min(size, 16<<20) + 2*bytes.MinRead)[:0])
	if _, err := whole.ReadFrom(io.LimitReader(input, int64(headSize+size+4+1))); err != nil {
		return nil, damaged(err)
	}
	rest := whole.Bytes()[headSize:]
	switch {
	case len(rest) < size+4:
		return nil, damaged(errors.New("it ends early"))
	case !bytes.Equal(rest[size:], word(int(crc32.ChecksumIEEE(rest[:size])))):
		return nil, damaged(errors.New("its checksum is wrong"))
	}
	return decodeBody(rest[:size])
}

func decodeBody(body []byte) (file File, err error) {
	for len(body) > 0 || len(file) == 0 {
		var card, classifier []byte
		card, body = cut(body)
		classifier, body = cut(body)
		m := &Model{}
		if err := json.Unmarshal(card, &m.Card); err != nil {
			return nil, damaged(err)
		}
		if m.Classifier, err = m.Settings.Decode(classifier); err != nil {
			return nil, err
		}
		file = append(file, m)
		if err := m.check(file[0]); err != nil {
			return nil, damaged(err)
		}
	}
	return file, nil
}

// cut takes a piece that follows its size. It returns nothing if the piece is not all there.
func cut(body []byte) (piece, rest []byte) {
	if len(body) < 4 || int(binary.LittleEndian.Uint32(body)) > len(body)-4 {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(body))
	return body[4:end], body[end:]
}

func (m *Model) check(first *Model) error {
	columns, classes := m.Classifier.Shape()
	switch {
	case columns != m.Inputs.Width() || classes != len(m.Labels.Classes):
		return errors.New("its classifier does not fit its columns and classes")
	case !slices.Equal(m.Labels.Classes, first.Labels.Classes):
		return errors.New("its classifiers differ in their classes")
	case m.Tuned != nil && len(m.Tuned.X) != len(m.Tuned.Y),
		m.Metrics != nil && slices.ContainsFunc(m.Metrics.Classes, func(c metrics.Class) bool { return len(c.ROC.FPR) != len(c.ROC.TPR) }):
		return errors.New("a curve is incomplete")
	}
	return m.Inputs.Check()
}
