package table

import (
	"hash/maphash"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/hark/hark/capture/delimited"
)

// Column holds numbers, words or both.
type Column struct {
	Name string
	// Cells has a value for each row, unless the column is packed; the methods serve both forms.
	// An absent value and a word are both NaN; WordOf tells them apart.
	Cells []float64
	// Words holds each word once, however it was spelled, in order of first appearance.
	Words []Word

	runs []Run
	// byKey is a hash table of 1 + each word's index. A Go map would take a third of the memory of a column of times.
	byKey []int32
	// bySpelling holds the cells of fields that were met before.
	bySpelling map[string]float64
}

// Word is a value that is not a number, or any value of a column that was read as text.
type Word struct {
	// Text is the first spelling seen.
	Text string
	// Number is what the word stands for, such as 1 for "true", or NaN.
	Number float64
	// Row is where it first appears.
	Row int32
	// hash is that of the key, which is not kept: a column of times has a word for each row.
	hash uint32
}

// Key is common to all spellings of the word.
func (w Word) Key() string {
	key, _ := meaning(w.Text, w.Number)
	return key
}

// A word is kept in the payload of a quiet NaN, so that a column is one slice whatever it holds.
const wordTag = 0x7ffc << 48

// WordOf returns the index in Words of a cell that holds a word.
func WordOf(cell float64) (int, bool) {
	payload := math.Float64bits(cell)
	return int(uint32(payload)), payload>>48 == wordTag>>48
}

// Number is the value of a row as a number, or NaN.
func (c *Column) Number(row int) float64 { return c.NumberOf(c.Cell(row)) }

// NumberOf is the value of one of the column's cells as a number, or NaN.
func (c *Column) NumberOf(cell float64) float64 {
	if word, ok := WordOf(cell); ok {
		return c.Words[word].Number
	}
	return cell
}

// Key is the value of a row as a category, or "" if it is absent. "True", "1" and "1.0" have one key.
func (c *Column) Key(row int) string { return c.KeyOf(c.Cell(row)) }

// KeyOf is Key for one of the column's cells.
func (c *Column) KeyOf(cell float64) string {
	if word, ok := WordOf(cell); ok {
		return c.Words[word].Key()
	}
	return numberKey(cell)
}

// Text is the value of a row as it is shown.
func (c *Column) Text(row int) string {
	if word, ok := WordOf(c.Cell(row)); ok {
		return c.Words[word].Text
	}
	return c.Key(row)
}

// KeyOf is the key that a cell with this text has.
func KeyOf(text string) string {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return numberKey(number)
	}
	return Word{Text: text, Number: math.NaN()}.Key()
}

func numberKey(number float64) string {
	if math.IsNaN(number) {
		return ""
	}
	return strconv.FormatFloat(number+0, 'f', -1, 64)
}

// keySeed differs from run to run, so that no file can be made to collide. No result depends on it.
var keySeed = maphash.MakeSeed()

func newWord(text string, number float64) Word {
	key, number := meaning(text, number)
	return Word{Text: text, Number: number, hash: uint32(maphash.String(keySeed, key))}
}

// meaning returns the key and the number of a text. It is given the number that the text spells, or NaN.
func meaning(text string, number float64) (string, float64) {
	key := delimited.Fold(text)
	if bare := strings.TrimSuffix(key, "."); bare != "" {
		key = bare // as in "normal."
	}
	switch key {
	case "t", "f": // Zeek's truth values, or just letters: they keep keys of their own
		return key, float64(strings.Index("ft", key))
	case "true", "yes", "on":
		number = 1
	case "false", "no", "off":
		number = 0
	}
	if !math.IsNaN(number) {
		key = numberKey(number)
	}
	return key, number
}

// AppendText adds a row that holds a word.
func (c *Column) AppendText(text string) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		number = math.NaN()
	}
	c.Cells = append(c.Cells, c.word([]byte(text), number, len(c.Cells)))
}

// word returns the cell for a field in a row, which may stand for a number.
func (c *Column) word(field []byte, number float64, row int) float64 {
	if cell, ok := c.bySpelling[string(field)]; ok {
		return cell
	}
	if c.bySpelling == nil {
		c.bySpelling = map[string]float64{}
	}
	text := string(field)
	cell := c.cellOf(newWord(text, number), row)
	c.bySpelling[text] = cell
	return cell
}

// cellOf returns the cell for a word in a row.
func (c *Column) cellOf(word Word, row int) float64 {
	if 2*len(c.Words) >= len(c.byKey) {
		c.byKey = make([]int32, 2<<bits.Len(uint(len(c.Words))))
		for i := range c.Words {
			*c.slot(c.Words[i]) = int32(i + 1)
		}
	}
	slot := c.slot(word)
	if *slot == 0 {
		word.Row = int32(row)
		c.Words = append(doubled(c.Words, 1), word)
		*slot = int32(len(c.Words))
	}
	return math.Float64frombits(wordTag | uint64(*slot-1))
}

// slot returns the place in byKey that a word's key has, or would have.
func (c *Column) slot(word Word) *int32 {
	for at := word.hash; ; at++ {
		slot := &c.byKey[at&uint32(len(c.byKey)-1)]
		if *slot == 0 {
			return slot
		}
		if other := &c.Words[*slot-1]; other.hash == word.hash && (other.Text == word.Text || other.Key() == word.Key()) {
			return slot
		}
	}
}

// Forget frees the words of a column that is of no more use. All its cells are then absent.
func (c *Column) Forget() {
	runs, absent := make([]Run, c.Runs()), []float64{math.NaN()}
	for i := range runs {
		run := c.Run(i)
		runs[i], _ = newRun(run.First, len(run.Codes), absent, nil)
	}
	*c = Column{Name: c.Name, runs: runs}
}

// AppendRows adds the listed rows of another column.
func (c *Column) AppendRows(other *Column, rows []int32) {
	cells := make([]float64, len(other.Words)) // 0 until the word is met
	for _, cell := range other.Gather(nil, rows) {
		if word, ok := WordOf(cell); ok {
			if cells[word] == 0 {
				cells[word] = c.cellOf(other.Words[word], len(c.Cells))
			}
			cell = cells[word]
		}
		c.Cells = append(c.Cells, cell)
	}
}
