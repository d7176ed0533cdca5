package delimited

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// plainNumber reads a number such as -123.456 or 2.1e-05, and rounds as strconv does.
func plainNumber(field []byte) (value float64, ok bool) {
	text := field
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	whole, rest := leadingDigits(0, text)
	count, decimals := len(text)-len(rest), 0
	if len(rest) > 0 && rest[0] == '.' {
		decimals = len(rest) - 1
		whole, rest = leadingDigits(whole, rest[1:])
	}
	switch count += decimals; {
	case count > 0 && len(rest) > 0 && rest[0]|0x20 == 'e':
		value, err := strconv.ParseFloat(string(field), 64)
		return value, err == nil && !bytes.Contains(rest, []byte("_"))
	case len(rest) > 0 || count == 0:
		return 0, false
	case count >= len(powersOfTen):
		value, _ = strconv.ParseFloat(string(field), 64) // too large is infinite
		return value, true
	case whole < 1<<53: // both terms are exact
		value = float64(int64(whole)) / powersOfTen[decimals]
	default:
		value = quotient(whole, uint64(powersOfTen[decimals]))
	}
	if len(text) < len(field) {
		return -value, true
	}
	return value, true
}

// leadingDigits appends the digits at the start of text to a number, and returns what follows them.
func leadingDigits(number uint64, text []byte) (uint64, []byte) {
	for len(text) >= wordBytes {
		digits := binary.LittleEndian.Uint64(text) ^ '0'*eachByte
		if notDigits(digits) != 0 {
			break
		}
		number, text = number*1e8+uint64(eightDigits(digits)), text[wordBytes:]
	}
	at := 0
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		number = number*10 + uint64(text[at]-'0')
	}
	return number, text[at:]
}

// quotient is a/b to the nearest float64. It divides to 62 bits, and marks a remainder in the last, so that the
// conversion rounds only once.
func quotient(a, b uint64) float64 {
	zerosA, zerosB := bits.LeadingZeros64(a), bits.LeadingZeros64(b)
	a, b = a<<zerosA, b<<zerosB
	result, remainder := bits.Div64(a>>2, a<<62, b)
	const exponentBias = 1023
	return float64(int64(result|min(remainder, 1))) * math.Float64frombits(uint64(exponentBias+zerosB-zerosA-62)<<52)
}

// shortNumber is plainNumber for the key of a short field without a sign. See Spellings.keys.
func shortNumber(key uint64) (value float64, ok bool) {
	// In digits a digit's byte holds its value, and the bytes below the text are leading zeros.
	padding := uint(bits.TrailingZeros64(key)) & 0x38
	digits := key ^ ^uint64('0'*eachByte)<<padding
	others := notDigits(digits)
	if others == 0 {
		return float64(eightDigits(digits)), key != 0
	}
	point := uint(bits.TrailingZeros64(others)) & 0x38
	if others&(others-1) != 0 || uint8(digits>>point) != '.'^'0' || point == 56 {
		return 0, false
	}
	joined := digits&(1<<point-1)<<8 | digits&(^uint64(0xff)<<point) // the point gives way to a leading zero
	return float64(eightDigits(joined)) / powersOfTen[7-point/8], true
}

// eachByte times a value puts it into all eight bytes of a word.
const eachByte = 0x0101010101010101

// notDigits sets the top bit of each byte above 9, and perhaps of the byte after one that is not ASCII.
func notDigits(digits uint64) uint64 {
	return (digits + (0x80-10)*eachByte | digits) & (0x80 * eachByte)
}

// eightDigits joins the digits in the bytes of a word, the lowest byte first, into pairs, fours and one number.
func eightDigits(digits uint64) uint32 {
	pairs := (digits*10 + digits>>8) & 0x00ff00ff00ff00ff
	fours := (pairs*100 + pairs>>16) & 0x0000ffff0000ffff
	return uint32(fours*10000 + fours>>32)
}
