package delimited

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"
)

// BlockRows is the most rows in a Block, so that a byte can number them.
const BlockRows = 256

// wordBytes is how much text is read at once. Buffers have as many spare bytes at their end.
const wordBytes = 8

// Block is some rows, held so that they can be read a column at a time. The zero Block is ready for NextBlock.
type Block struct {
	// Lines holds the line on which each row began.
	Lines []int32

	text []byte
	// starts says where each field begins in text, row after row. A field ends a byte before the next begins.
	starts []uint32
	width  int
	// padded says that text is the file's own, whose fields may have spaces around them. Otherwise it is copied.
	padded bool
	copied []byte
	// points is false where a point may stand between thousands.
	points bool
}

// NextBlock reads the rows that up to BlockRows calls of Next would. With an error, io.EOF too, the block holds the
// rows before it. It is many times quicker than Next on a piece without quotes. The reader must not be Ragged.
func (r *Reader) NextBlock(b *Block) error {
	b.width, b.points = len(r.Names), r.mark == '.' || r.mark == 0
	b.padded = r.unquoted && r.dialect == 0 && r.separator != spaces && r.cutBlock(b)
	if b.padded {
		return nil
	}
	b.Lines, b.starts, b.copied = b.Lines[:0], append(b.starts[:0], 0), b.copied[:0]
	var err error
	for len(b.Lines) < BlockRows && err == nil {
		var fields [][]byte
		fields, err = r.Next()
		for _, field := range fields {
			b.copied = append(append(b.copied, field...), 0)
			b.starts = append(b.starts, uint32(len(b.copied)))
		}
		if err == nil {
			b.Lines = append(b.Lines, int32(r.line))
		}
	}
	b.copied = slices.Grow(b.copied, wordBytes)
	b.text = b.copied[:cap(b.copied)]
	return err
}

// cutBlock takes the next lines as they are, if all of them are ordinary rows.
func (r *Reader) cutBlock(b *Block) bool {
	text, witness := r.unread[:len(r.unread)-r.beyond], slices.Index(r.numeric, true)
	if witness < 0 || witness >= b.width || cap(text)-len(text) < wordBytes {
		return false
	}
	fields := BlockRows * b.width
	b.starts = slices.Grow(b.starts[:0], 1+fields+scanBytes)[:1+fields+scanBytes]
	b.text, b.starts[0], b.padded, b.Lines = text[:cap(text)], 0, true, b.Lines[:0]
	rows := min(fieldStarts(b.starts[1:], text, r.separator), fields) / b.width
	for row := range rows {
		start, end := b.starts[row*b.width], b.starts[(row+1)*b.width]
		if text[end-1] != '\n' || int(end-start) > r.maxLine || !r.ordinary(b, row, witness) {
			return false
		}
		b.Lines = append(b.Lines, int32(r.nextLine+row))
	}
	text = text[:b.starts[rows*b.width]]
	if rows == 0 || bytes.Count(text, []byte("\n")) != rows || !utf8.Valid(text) {
		return false
	}
	r.unread, r.nextLine = r.unread[len(text):], r.nextLine+rows
	return true
}

// ordinary says that a row of the right width is no remark, total or header, and not blank. A number in the column
// witness, one of those that hold numbers, rules out the last two.
func (r *Reader) ordinary(b *Block, row, witness int) bool {
	if b.text[b.starts[row*b.width]]-'0' > 9 {
		first := [][]byte{b.Field(row, 0), nil}[:min(b.width, 2)]
		if remark(first) || totals(first) {
			return false
		}
	}
	field := b.Field(row, witness)
	if witness < len(r.header) && len(field) == len(r.header[witness]) && bytes.EqualFold(field, r.header[witness]) {
		return false
	}
	_, kind := r.Parse(field)
	return kind == Number
}

// Field returns a field as Next would. It is valid until the next call of NextBlock.
func (b *Block) Field(row, column int) []byte {
	at := row*b.width + column
	field := b.text[b.starts[at] : b.starts[at+1]-1]
	for b.padded && len(field) > 0 && field[len(field)-1] <= ' ' {
		field = field[:len(field)-1]
	}
	for b.padded && len(field) > 0 && (field[0] == ' ' || field[0] == '\t') {
		field = field[1:]
	}
	return field
}

// Spellings lists the different fields in one column of a block, in order of appearance. Now and then one is listed twice.
type Spellings struct {
	Count int
	// Codes holds the spelling of each row, and Rows the first row with each spelling.
	Codes, Rows [BlockRows]uint8
	// Numbers holds the value of each spelling that is plain, as -123.456 is. For the others, NaN, call Parse.
	Numbers [BlockRows]float64

	// keys has a number for each row. That of a field of up to wordBytes is its text, inverted and moved to the
	// top; UTF-8 has no byte 0xff, so the zeros below are no text. That of a longer one is a hash with a top byte of 0.
	keys [BlockRows]uint64
	long [BlockRows]uint8
}

// Column reads one column. Real tables repeat themselves so much that finding the repeats is quicker than parsing them.
func (b *Block) Column(s *Spellings, column int) {
	keys := s.keys[:len(b.Lines)]
	anyLong, varied := shortKeys(keys, b.text, b.starts[column:], b.width)
	long := s.long[:0]
	for row := 0; anyLong && row < len(keys); row++ {
		if at := row*b.width + column; b.starts[at+1]-b.starts[at] > wordBytes+1 {
			keys[row], long = longKey(b.text[b.starts[at]:b.starts[at+1]-1]), append(long, uint8(row))
		}
	}
	s.Count, s.Rows[0] = 1, 0
	if varied || anyLong {
		s.findRepeats(len(keys))
	} else {
		clear(s.Codes[:])
	}
	for _, row := range long {
		if first := s.Rows[s.Codes[row]]; first != row && !bytes.Equal(b.Field(int(first), column), b.Field(int(row), column)) {
			s.takeAll(len(keys)) // two hashes collided
		}
	}
	for i, row := range s.Rows[:s.Count] {
		value, ok := shortNumber(s.keys[row])
		if !ok {
			value, ok = plainNumber(b.Field(int(row), column))
		}
		if !ok || !b.points {
			value = math.NaN()
		}
		s.Numbers[i] = value
	}
}

// hashFactor is 2⁶⁴ over the golden ratio.
const hashFactor = 0x9e3779b97f4a7c15

func longKey(field []byte) uint64 {
	hash := binary.LittleEndian.Uint64(field[len(field)-wordBytes:]) + uint64(len(field))
	for ; len(field) > wordBytes; field = field[wordBytes:] {
		hash = (hash^hash>>32)*hashFactor + binary.LittleEndian.Uint64(field)
	}
	return (hash^hash>>32)*hashFactor>>8 | 1
}

// findRepeats compares each row with the last one of the same hash. It has no branch, since none could be predicted.
func (s *Spellings) findRepeats(rows int) {
	const hashBits = 10
	var lastRow [1 << hashBits]uint8
	keys, count := s.keys[:rows], 1
	s.Codes[0] = 0
	for row := 1; row < len(keys); row++ {
		key := keys[row]
		hash := key * hashFactor >> (64 - hashBits)
		earlier := lastRow[hash]
		lastRow[hash] = uint8(row)
		code := int(s.Codes[earlier])
		s.Rows[uint8(count)] = uint8(row) // stays only if the row is new
		if s.keys[earlier] != key {
			code = count
			count++
		}
		s.Codes[uint8(row)] = uint8(code)
	}
	s.Count = count
}

// takeAll gives each row a spelling of its own.
func (s *Spellings) takeAll(rows int) {
	s.Count = rows
	for row := range rows {
		s.Codes[row], s.Rows[row] = uint8(row), uint8(row)
	}
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
