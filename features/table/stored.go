package table

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"math"
)

// A column's binary form passes it between the processes of one program, packed. It is a storedHead as a gob, then
// the codes of the runs that have their own, then the values of all.
type storedHead struct {
	Name  string
	Words []Word
	// Sizes holds each run's numbers of rows and of values.
	Sizes [][2]int
}

// totals counts the codes and the values that follow the head.
func (h storedHead) totals() (codes, values int) {
	for _, size := range h.Sizes {
		if hasCodes(size[0], size[1]) {
			codes += size[0]
		}
		values += size[1]
	}
	return codes, values
}

// MarshalBinary implements encoding.BinaryMarshaler.
func (c *Column) MarshalBinary() ([]byte, error) {
	head := storedHead{Name: c.Name, Words: c.Words}
	for i := range c.Runs() {
		head.Sizes = append(head.Sizes, [2]int{len(c.Run(i).Codes), len(c.Run(i).Values)})
	}
	var buffer bytes.Buffer
	if err := gob.NewEncoder(&buffer).Encode(head); err != nil {
		return nil, err
	}
	codes, values := head.totals()
	buffer.Grow(codes + 8*values)
	stored := buffer.Bytes()
	for i, size := range head.Sizes {
		if hasCodes(size[0], size[1]) {
			stored = append(stored, c.Run(i).Codes...)
		}
	}
	for i := range head.Sizes {
		for _, cell := range c.Run(i).Values {
			stored = binary.LittleEndian.AppendUint64(stored, math.Float64bits(cell))
		}
	}
	return stored, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. The column is then packed.
func (c *Column) UnmarshalBinary(stored []byte) error {
	var head storedHead
	buffer := bytes.NewBuffer(stored)
	if err := gob.NewDecoder(buffer).Decode(&head); err != nil {
		return err
	}
	codeCount, valueCount := head.totals()
	if buffer.Len() != codeCount+8*valueCount {
		return errors.New("a stored column has the wrong size")
	}
	codes, values, rest := bytes.Clone(buffer.Next(codeCount)), make([]float64, valueCount), buffer.Bytes()
	for i := range values {
		values[i] = math.Float64frombits(binary.LittleEndian.Uint64(rest[8*i:]))
	}
	*c = Column{Name: head.Name, Words: head.Words, runs: make([]Run, len(head.Sizes))}
	for i, word := range c.Words { // hashes differ between processes
		c.Words[i].hash = newWord(word.Text, word.Number).hash
	}
	first := 0
	for i, size := range head.Sizes {
		c.runs[i], codes = newRun(first, size[0], values[:size[1]], codes)
		first, values = first+size[0], values[size[1]:]
	}
	return nil
}
