package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is what a field holds.
type Kind uint8

// The kinds of field.
const (
	Number    Kind = iota // it may be infinite
	Absent                // empty, or a spelling of "no value"
	Word                  // any other text
	Ambiguous             // 1,234 where the file does not show what that mark stands for
)

// Parse reads a field as a number. The value is NaN unless the kind is Number.
func (r *Reader) Parse(field []byte) (float64, Kind) {
	if len(field) == 1 && field[0]-'0' <= 9 {
		return float64(field[0] - '0'), Number
	}
	if r.mark == '.' || r.mark == 0 {
		if value, ok := plainNumber(field); ok {
			return value, Number
		}
	}
	if Missing(field) {
		return math.NaN(), Absent
	}
	return r.spelledNumber(field)
}

// Float is Parse for a column that must hold numbers. An absent value is NaN.
func (r *Reader) Float(field []byte) (float64, error) {
	value, kind := r.Parse(field)
	switch kind {
	case Word:
		return value, fmt.Errorf("line %d: %.40q is not a number", r.line, string(field))
	case Ambiguous:
		return value, AmbiguousError(field, r.line)
	}
	return value, nil
}

// AmbiguousError is the error for a field of the kind Ambiguous.
func AmbiguousError(field []byte, line int) error {
	return fmt.Errorf("line %d: the mark in %q may stand for decimals or for thousands; save the table with plain numbers, such as 1234.5",
		line, string(field))
}

// Missing recognises the spellings of "no value".
func Missing(field []byte) bool {
	var lower [10]byte
	if len(field) > len(lower) {
		return false
	}
	for i, c := range field {
		lower[i] = c
		if c-'A' < 26 {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(field)]) {
	case "", "-", "--", "–", "—", "?", "na", "n/a", "<na>", "nan", "-nan", "+nan", "nan(ind)", "-nan(ind)", "1.#qnan", "-1.#ind",
		"null", "nil", "none", `\n`, "(empty)", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!":
		return true
	}
	return false
}

// spelledNumber reads the rarer spellings: decimal commas, grouped digits, (5) and 5- for -5, hexadecimal.
func (r *Reader) spelledNumber(field []byte) (float64, Kind) {
	if len(field) > 400 || bytes.IndexByte(field, ':') >= 0 || field[0] < utf8.RuneSelf && !strings.Contains("0123456789+-.,(iI", string(field[:1])) {
		return math.NaN(), Word
	}
	text := strings.ReplaceAll(strings.ReplaceAll(Fold(string(field)), "−", "-"), "∞", "inf")
	if inner, ok := strings.CutSuffix(text, ")"); ok && text[0] == '(' {
		text = "-" + inner[1:]
	} else if inner, ok := strings.CutSuffix(text, "-"); ok {
		text = "-" + inner
	}
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		if value, err := strconv.ParseUint(hex, 16, 64); err == nil {
			return float64(value), Number
		}
	}
	mark := markShown(text)
	if mark == 0 {
		mark = r.mark
	}
	undecided := mark == 0 && r.separator != ',' && strings.Contains(text, ",") || mark == bothMarks && strings.ContainsAny(text, ".,")
	text, ok := withPoint(text, mark)
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case !ok || err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(text, "_x"):
		return math.NaN(), Word
	case undecided:
		return math.NaN(), Ambiguous
	}
	return value, Number
}

// markShown returns the decimal mark that a number's own spelling proves, or 0.
func markShown(text string) byte {
	text = strings.TrimLeft(text, "+-")
	last := strings.LastIndexAny(text, ".,")
	switch {
	case last < 0:
		return 0
	case strings.IndexByte(text, text[last]) < last: // a mark that is repeated stands between thousands
		return '.' + ',' - text[last]
	case last > 3 || last == 0 || text[0] == '0' || len(text)-last != 4 || !digits([]byte(text[last+1:])):
		return text[last]
	}
	return 0
}

// withPoint drops the marks between thousands, if they stand where they should, and writes the decimal mark as a point.
func withPoint(text string, mark byte) (string, bool) {
	decimal, grouping := ".", ", '’"
	if mark == ',' {
		decimal, grouping = ",", ". '’"
	}
	whole, fraction, hasFraction := strings.Cut(text, decimal)
	if at := strings.IndexAny(whole, grouping); at >= 0 {
		if _, err := netip.ParseAddr(text); err == nil {
			return text, false
		}
		between, _ := utf8.DecodeRuneInString(whole[at:])
		groups := strings.Split(whole, string(between))
		for i, group := range groups {
			if size := len(strings.TrimLeft(group, "+-")); size == 0 || size > 3 || i > 0 && size != 3 {
				return text, false
			}
		}
		whole = strings.Join(groups, "")
	}
	if hasFraction {
		return whole + "." + fraction, true
	}
	return whole, true
}

// bothMarks stands for the decimal mark of a file that uses now one and now the other.
const bothMarks = 1

// findMark returns the decimal mark that the sample's numbers show, or 0 if none shows one.
func findMark(rows []sampled) byte {
	var probe Reader
	var votes [256]int
	for _, row := range rows {
		for _, field := range row.fields {
			if bytes.ContainsAny(field, ".,") {
				if _, kind := probe.Parse(field); kind == Number {
					votes[markShown(string(field))]++
				}
			}
		}
	}
	switch {
	case 20*min(votes[','], votes['.']) > max(votes[','], votes['.']):
		return bothMarks
	case votes[','] > votes['.']:
		return ','
	case votes['.'] > 0:
		return '.'
	}
	return 0
}

func digits(text []byte) bool {
	return len(text) > 0 && len(bytes.TrimLeft(text, "0123456789")) == 0
}
