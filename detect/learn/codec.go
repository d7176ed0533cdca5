package learn

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/hark/hark/features/vec"
)

// ErrDamaged is wrapped by every error from a learner's Decode.
var ErrDamaged = errors.New("damaged model")

// Encoder builds the stored form of a model: a tag that names the learner and
// its format's version, then little-endian 32-bit values.
type Encoder struct {
	// earlier are the pieces before b.
	earlier [][]byte
	b       []byte
}

// Bulky is a Classifier whose stored form is mostly its rows. Pieces is Encode without a copy of them.
type Bulky interface {
	Pieces() [][]byte
}

// NewEncoder starts a model with its tag, such as "knn/1", and its shape.
func NewEncoder(tag string, c Classifier) *Encoder {
	e := &Encoder{b: []byte(tag)}
	columns, classes := c.Shape()
	e.Int(columns)
	e.Int(classes)
	return e
}

// Int appends a count or an index.
func (e *Encoder) Int(v int) { e.b = binary.LittleEndian.AppendUint32(e.b, uint32(v)) }

// Float appends a number.
func (e *Encoder) Float(v float32) { e.Int(int(math.Float32bits(v))) }

// Ints appends values, without their number.
func (e *Encoder) Ints(values []int32) {
	copyWords(e.extend(len(values)), bytesOf(values))
}

// Floats appends values, without their number.
func (e *Encoder) Floats(values []float32) {
	if 4*len(values) >= sharedBytes && !cpu.IsBigEndian {
		e.earlier, e.b = append(e.earlier, e.b, bytesOf(values)), nil
		return
	}
	copyWords(e.extend(len(values)), bytesOf(values))
}

func bytesOf[T int32 | float32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 4*len(values))
}

// copyWords copies 32-bit values between this machine's byte order and the stored one.
func copyWords(dst, src []byte) {
	copy(dst, src)
	for at := 0; cpu.IsBigEndian && at < len(dst); at += 4 {
		slices.Reverse(dst[at : at+4])
	}
}

// extend returns the bytes of n more values.
func (e *Encoder) extend(n int) []byte {
	e.b = slices.Grow(e.b, 4*n)[:len(e.b)+4*n]
	return e.b[len(e.b)-4*n:]
}

// Bytes returns what was appended.
func (e *Encoder) Bytes() []byte { return bytes.Join(e.Pieces(), nil) }

// Pieces is Bytes in parts, which may share the storage of what was appended.
func (e *Encoder) Pieces() [][]byte { return append(slices.Clip(e.earlier), e.b) }

// Decoder reads what an Encoder wrote, checking each value as it goes. After
// the first fault it returns least values and empty slices, so a caller reads
// on and asks Err once, before it uses what it read. It never allocates more
// than the size of its input, which must not change afterwards.
type Decoder struct {
	Columns, Classes int

	b   []byte
	err error
}

// NewDecoder checks the tag and reads the shape.
func NewDecoder(tag string, b []byte) *Decoder {
	d := &Decoder{}
	if d.Require(len(b) >= len(tag) && string(b[:len(tag)]) == tag, "it is not in the format "+tag) {
		d.b = b[len(tag):]
	}
	d.Columns, d.Classes = d.Int(1, MaxColumns), d.Int(2, MaxClasses)
	return d
}

// Require records a fault unless ok, and reports whether all is well so far.
func (d *Decoder) Require(ok bool, fault string) bool {
	if !ok && d.err == nil {
		d.err = fmt.Errorf("%w: %s", ErrDamaged, fault)
	}
	return d.err == nil
}

// take returns the bytes of n values, or none.
func (d *Decoder) take(n int) []byte {
	if !d.Require(n >= 0 && n <= len(d.b)/4, "it ends early") {
		return nil
	}
	taken := d.b[:4*n]
	d.b = d.b[4*n:]
	return taken
}

// Int reads a value that must lie in lo..hi.
func (d *Decoder) Int(lo, hi int) int {
	if v := d.Ints(1, lo, hi); len(v) == 1 {
		return int(v[0])
	}
	return lo
}

// Ints reads n values that must lie in lo..hi.
func (d *Decoder) Ints(n, lo, hi int) []int32 {
	b := d.take(n)
	values := make([]int32, len(b)/4)
	copyWords(bytesOf(values), b)
	if len(values) > 0 && !d.Require(int(slices.Min(values)) >= lo && int(slices.Max(values)) <= hi, "a count or an index is out of range") {
		return nil
	}
	return values
}

// Present reads the Ints of Dataset.Present.
func (d *Decoder) Present() []int32 {
	present := d.Ints(d.Classes, 0, 1)
	d.Require(slices.Contains(present, 1), "it has no class")
	return present
}

// Float reads a number that must lie in lo..hi.
func (d *Decoder) Float(lo, hi float32) float32 {
	if v := d.Floats(1); len(v) == 1 && d.Require(v[0] >= lo && v[0] <= hi, "a setting is out of range") {
		return v[0]
	}
	return lo
}

// A run of numbers of sharedBytes or more, such as the rows of k-NN, is used where it lies if the processor allows.
const (
	sharedBytes    = 1 << 20
	readsUnaligned = runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64"
)

// Floats reads n finite numbers.
func (d *Decoder) Floats(n int) []float32 {
	b := d.take(n)
	var values []float32
	if len(b) >= sharedBytes && readsUnaligned {
		values = unsafe.Slice((*float32)(unsafe.Pointer(&b[0])), len(b)/4)
	} else {
		values = vec.Make[float32](len(b) / 4)
		copyWords(bytesOf(values), b)
	}
	d.Require(vec.Finite(values), "a number is not finite")
	return values
}

// Matrix reads rows*cols finite numbers.
func (d *Decoder) Matrix(rows, cols int) vec.Matrix {
	return vec.Matrix{Rows: rows, Cols: cols, Data: d.Floats(rows * cols)}
}

// Err returns the first fault. Bytes left unread are one.
func (d *Decoder) Err() error {
	d.Require(len(d.b) == 0, "it runs on past its end")
	return d.err
}

// MarshalBinary lets a Dataset pass between processes at the speed of a copy. gob would spell out each number.
func (d Dataset) MarshalBinary() ([]byte, error) {
	e := &Encoder{}
	sizes := []int32{int32(d.X.Rows), int32(d.X.Cols), int32(d.Classes), int32(len(d.Y)), int32(len(d.Weights))}
	e.Ints(sizes)
	e.Floats(d.X.Data)
	e.Ints(d.Y)
	e.Floats(d.Weights)
	return e.Bytes(), nil
}

// UnmarshalBinary reads what MarshalBinary wrote.
func (d *Dataset) UnmarshalBinary(b []byte) error {
	in := &Decoder{b: bytes.Clone(b)} // gob uses b again
	count := func() int { return in.Int(0, math.MaxInt32) }
	rows, columns, classes, labels, weights := count(), count(), count(), count(), count()
	*d = Dataset{X: in.Matrix(rows, columns), Y: in.Ints(labels, 0, classes-1), Classes: classes}
	if weights > 0 {
		d.Weights = in.Floats(weights)
	}
	return in.Err()
}
