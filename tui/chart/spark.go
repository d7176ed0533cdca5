package chart

import (
	"math"
	"strings"

	"github.com/hark/hark/tui/theme"
)

// Number is what charts accept.
type Number interface{ ~float32 | ~float64 }

func known(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// level places v between low and high, from 0 to 1.
func level(v, low, high float64) float64 {
	if fraction := (v - low) / (high - low); fraction > 0 {
		return min(fraction, 1)
	}
	return 0
}

// Resample stretches or shrinks values to n. Shrinking keeps the greatest of each group, so that a peak survives.
func Resample[T Number](values []T, n int) []float64 {
	out := make([]float64, max(n, 0))
	for i := range out {
		out[i] = math.NaN()
		first := i * len(values) / n
		for _, v := range values[first:min(max((i+1)*len(values)/n, first+1), len(values))] {
			if v := float64(v); known(v) && (math.IsNaN(out[i]) || v > out[i]) {
				out[i] = v
			}
		}
	}
	return out
}

// Spark returns one column for each value, on a scale from low to high.
func Spark[T Number](values []T, low, high float64) string {
	blocks := []rune("▁▂▃▄▅▆▇") // without the full block, stacked lines stay apart
	var out strings.Builder
	for _, v := range values {
		if !known(float64(v)) {
			out.WriteByte(' ')
			continue
		}
		out.WriteRune(blocks[int(math.Round(level(float64(v), low, high)*float64(len(blocks)-1)))])
	}
	return out.String()
}

// Bar returns a bar that fills a fraction of width columns, padded to that width.
func Bar(fraction float64, width int) string {
	width = max(width, 0)
	eighths := int(math.Round(level(fraction, 0, 1) * float64(8*width)))
	bar := strings.Repeat("█", eighths/8)
	if eighths%8 > 0 {
		bar += string([]rune("▏▎▍▌▋▊▉")[eighths%8-1])
	}
	return bar + strings.Repeat(" ", width-(eighths+7)/8)
}

// Meter returns a gauge of width columns: the filled part, then the empty track.
func Meter(style theme.Style, fraction float64, width int) []Span {
	width = max(width, 0)
	filled := int(math.Round(level(fraction, 0, 1) * float64(width)))
	return []Span{{style, strings.Repeat("■", filled)}, {theme.Faint, strings.Repeat("·", width-filled)}}
}

// Heat draws values across row y as colours, or as shades where there is no colour: one line of a waterfall.
func (c Canvas) Heat(y int, values []float64, low, high float64) {
	shades := []rune("·░▒▓█")
	for x, v := range Resample(values, c.W) {
		switch heat := level(v, low, high); {
		case !known(v):
		case c.grid.theme.NoColor:
			c.set(x, y, theme.Plain, shades[min(int(heat*float64(len(shades))), len(shades)-1)])
		default:
			c.set(x, y, theme.Heat(heat)|theme.Fill, ' ')
		}
	}
}
