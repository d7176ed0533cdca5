package pane

import (
	"math"
	"slices"

	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/tui/chart"
	"github.com/hark/hark/tui/theme"
)

// metric is one quantity over the view's span.
type metric struct {
	name   string
	values []float64
	axis   chart.Axis
	style  theme.Style
	// dips says that the low values matter, so a narrow chart keeps those and not the peaks.
	dips bool
	// line draws a level, whose zero means nothing, without filling below it.
	line bool
}

// sample returns one value for each frame of usual length in the span.
func (v *View) sample(value func(*timeline.Frame) float32) []float64 {
	return v.Series(max(int(v.Span/timeline.Step), 1), value)
}

func ratioMetric(name string, style theme.Style, values []float64) metric {
	return metric{name: name, style: style, values: values, axis: chart.Axis{Max: 1, Label: chart.Percent[float64]}}
}

func rateMetric(name, unit string, style theme.Style, values []float64) metric {
	return metric{name: name, style: style, values: values, axis: chart.Fit(chart.Unit(unit), values, []float64{0})}
}

// levelMetric shows at least the usual range of levels, so that a steady signal looks steady.
func levelMetric(name string, style theme.Style, values []float64) metric {
	axis := chart.Fit(chart.DBm[float64], values, []float64{-100, -40})
	return metric{name: name, style: style, values: values, axis: axis, line: true}
}

func (m metric) keepingDips() metric {
	m.dips = true
	return m
}

func (m metric) now() chart.Span { return chart.S(theme.Bold, m.axis.Label(m.values[len(m.values)-1])) }

func (m metric) resampled(n int) []float64 {
	if !m.dips {
		return chart.Resample(m.values, n)
	}
	return negated(chart.Resample(negated(m.values), n))
}

func negated(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = -v
	}
	return out
}

// drawMetrics shows as many of the metrics as fit, the first ones first: as charts, or else as sparklines.
// Those that were never measured give up their room.
func drawMetrics(c chart.Canvas, v *View, metrics []metric) {
	const chartWidth, chartHeight, gutter = 34, 5, 2
	metrics = slices.DeleteFunc(metrics, func(m metric) bool {
		return !slices.ContainsFunc(m.values, func(value float64) bool { return !math.IsNaN(value) })
	})
	if len(metrics) == 0 {
		c.Notice("Nothing heard in the last " + chart.Duration(v.Span) + ".")
		return
	}
	rows, columns := min(c.H/chartHeight, len(metrics)), min((c.W+gutter)/(chartWidth+gutter), 3)
	if rows*columns < min(len(metrics), 4) {
		drawSparks(c, v, metrics)
		return
	}
	columns = min(columns, (len(metrics)+rows-1)/rows)
	rows = min(rows, (len(metrics)+columns-1)/columns)
	metrics = metrics[:min(len(metrics), rows*columns)]
	for i, slot := range grid(c, len(metrics), columns) {
		if i%columns < columns-1 && i < len(metrics)-1 {
			slot, _ = slot.CutLeft(slot.W - gutter)
		}
		metrics[i].draw(slot, v)
	}
}

func (m metric) draw(c chart.Canvas, v *View) {
	heading, body := c.CutTop(1)
	m.axis.Room = len("-100 dBm")
	heading.Line(m.axis.Room+1, 0, chart.S(m.style, m.name+" "), m.now())
	plot := body.Plot(v.TimeAxis(), m.axis)
	if values := m.resampled(2 * plot.W); m.line {
		plot.Trace(m.style, values)
	} else {
		plot.Area(m.style, values)
	}
}

func drawSparks(c chart.Canvas, v *View, metrics []metric) {
	const nameWidth, valueWidth = 10, 10
	metrics = metrics[:min(len(metrics), c.H)]
	sparks := c.Sub(nameWidth, 0, c.W-nameWidth-valueWidth, len(metrics)+1)
	for y, m := range metrics {
		c.Text(0, y, theme.Muted, m.name)
		sparks.Text(0, y, m.style, chart.Spark(m.resampled(sparks.W), m.axis.Min, m.axis.Max))
		c.Right(y, m.now())
	}
	axis := v.TimeAxis()
	sparks.Text(0, len(metrics), theme.Muted, axis.Label(axis.Min))
	sparks.Right(len(metrics), chart.S(theme.Muted, axis.Label(axis.Max)))
}

// grid cuts c into n slots, row by row. Those of a short last row are wider.
func grid(c chart.Canvas, n, columns int) []chart.Canvas {
	var slots []chart.Canvas
	for _, row := range c.Rows(slices.Repeat([]int{1}, (n+columns-1)/columns)...) {
		slots = append(slots, row.Columns(slices.Repeat([]int{1}, min(columns, n-len(slots)))...)...)
	}
	return slots
}

func plain(text string) chart.Span { return chart.S(theme.Plain, text) }
func muted(text string) chart.Span { return chart.S(theme.Muted, text) }

// drawList draws a table, or says why it is empty.
func drawList(c chart.Canvas, v *View, table chart.Table, selected int, empty string) {
	switch {
	case len(table.Rows) > 0:
		c.Table(table, selected)
	case v.Filter != "":
		c.Notice("Nothing matches the filter.")
	default:
		c.Notice(empty)
	}
}
