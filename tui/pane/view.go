package pane

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/tui/chart"
)

// View is the timeline as seen from the cursor.
type View struct {
	Timeline *timeline.Timeline
	// Frame is the frame at the cursor. It is never nil.
	Frame *timeline.Frame
	// Recent holds the frames of the last Span, oldest first and ending with Frame. Over a long Span it is a sample.
	Recent []*timeline.Frame
	Span   time.Duration
	// Incidents are those detected by the cursor and not muted, oldest first. Open and End are as of the cursor.
	Incidents []detect.Incident
	// Filter is what the user typed after "/". Lists leave out the rows that fail Matches.
	Filter string
	// Zoomed asks for the pane's main box alone.
	Zoomed bool
}

// Matches reports whether each word of the filter occurs in one of the fields, in any case.
func (v *View) Matches(fields ...string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(v.Filter)) {
		if !slices.ContainsFunc(fields, func(field string) bool { return strings.Contains(strings.ToLower(field), word) }) {
			return false
		}
	}
	return true
}

// History returns the frames at n even steps over the last Span, oldest first; nil before the input began.
func (v *View) History(n int) []*timeline.Frame {
	frames := make([]*timeline.Frame, max(n, 0))
	end, next := v.Frame.At+v.Frame.Span, 0
	for i := range frames {
		at := end - v.Span/time.Duration(n)*time.Duration(n-1-i)
		for next < len(v.Recent) && v.Recent[next].At < at {
			next++
		}
		if next > 0 {
			frames[i] = v.Recent[next-1]
		}
	}
	return frames
}

// Series returns a value at n even steps over the last Span. The function returns Gap where a frame has none.
func (v *View) Series(n int, value func(*timeline.Frame) float32) []float64 {
	values := make([]float64, max(n, 0))
	for i, frame := range v.History(n) {
		values[i] = math.NaN()
		if frame != nil {
			values[i] = float64(value(frame))
		}
	}
	return values
}

// Gap is the value of what was not measured.
func Gap() float32 { return float32(math.NaN()) }

// TimeAxis is the horizontal axis for a Series.
func (v *View) TimeAxis() chart.Axis {
	return chart.Axis{Min: -float64(v.Span), Label: func(ago float64) string {
		if ago == 0 {
			return "now"
		}
		return "-" + chart.Duration(time.Duration(-ago))
	}}
}
