package chart

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Unknown is shown for a value that was not measured.
const Unknown = "–"

// SI spells a value to three digits with a metric prefix: "12.3 kb/s", or "12.3k" without a unit.
func SI[T Number](value T, unit string) string {
	v, prefix := float64(value), ""
	if !known(v) {
		return Unknown
	}
	for _, next := range "kMGTPE" {
		if math.Abs(v) < 999.5 {
			break
		}
		v, prefix = v/1000, string(next)
	}
	digits := strconv.FormatFloat(v+0, 'g', 3, 64)
	if unit == "" || unit[0] == '/' {
		return digits + prefix + unit
	}
	return digits + " " + prefix + unit
}

// Unit returns an axis's label function for SI.
func Unit(unit string) func(float64) string { return func(v float64) string { return SI(v, unit) } }

// Percent spells a ratio from 0 to 1.
func Percent[T Number](ratio T) string { return Whole(100*ratio, "%") }

// DBm spells a signal level.
func DBm[T Number](level T) string { return Whole(level, " dBm") }

// Whole spells a value without decimals, then the suffix.
func Whole[T Number](value T, suffix string) string {
	if !known(float64(value)) {
		return Unknown
	}
	return strconv.FormatInt(int64(math.Round(float64(value))), 10) + suffix
}

// Count spells a whole number with commas between the thousands.
func Count[T ~int | ~int64 | ~uint32 | ~uint64](n T) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Quantity spells evidence: three significant digits or all of a whole part, and the unit as given.
func Quantity(value float64, unit string) string {
	text := strconv.FormatFloat(value, 'g', 3, 64)
	if size := math.Abs(value); size >= 100 && size < 1e15 {
		text = Count(int64(math.Round(value)))
	}
	if unit == "" || unit == "%" || unit[0] == '/' {
		return text + unit
	}
	return text + " " + unit
}

// Plural spells a count of things whose plural adds an s.
func Plural(n int, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return Count(n) + " " + thing
}

// Duration spells a length of time in its one or two largest units.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeName, smallName string) string {
		text := fmt.Sprintf("%d %s %d %s", d/large, largeName, d%large/small, smallName)
		return strings.TrimSuffix(text, " 0 "+smallName)
	}
	switch {
	case d <= 0:
		return "0 s"
	case d < time.Millisecond:
		return fmt.Sprintf("%d µs", d.Microseconds())
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < 10*time.Second:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + " s"
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return pair(time.Minute, time.Second, "min", "s")
	case d < 2*day:
		return pair(time.Hour, time.Minute, "h", "min")
	}
	return pair(day, time.Hour, "d", "h")
}
