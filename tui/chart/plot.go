package chart

import (
	"math"

	"github.com/hark/hark/tui/theme"
)

// Axis is the range of a chart in one direction.
type Axis struct {
	Min, Max float64
	// Label spells a value with its unit. Without it, the axis is not drawn and takes no room.
	Label func(float64) string
	// Room is the least width of a vertical axis's labels, to line up stacked charts.
	Room int
}

// Fit returns an axis with round ends that holds every value. Add []float64{0} to include zero.
func Fit(label func(float64) string, series ...[]float64) Axis {
	low, high := math.Inf(1), math.Inf(-1)
	for _, values := range series {
		for _, v := range values {
			if known(v) {
				low, high = min(low, v), max(high, v)
			}
		}
	}
	if low > high {
		low, high = 0, 0
	}
	if low == high {
		high += max(math.Abs(high)/10, 1)
	}
	step := roundStep((high - low) / 4)
	return Axis{Min: math.Floor(low/step) * step, Max: math.Ceil(high/step) * step, Label: label}
}

// roundStep returns the first of 1, 2, 5, 10, 20... that is no less than least.
func roundStep(least float64) float64 {
	decade := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range [...]float64{1, 2, 5} {
		if factor*decade >= least {
			return factor * decade
		}
	}
	return 10 * decade
}

// parts returns how many steps to label, of so many that fit: round ones if there are any, else halves or quarters.
func (a Axis) parts(fit int) int {
	for parts := min(fit, 6); parts > 1; parts-- {
		if step := (a.Max - a.Min) / float64(parts); roundStep(step*0.999) < step*1.001 {
			return parts
		}
	}
	return max(min(fit, 4)&^1, 1)
}

// Plot is the inside of a chart, with two dots across and four down in each cell.
type Plot struct {
	Canvas
	X, Y Axis
}

// Plot draws the axes and returns the room between them.
func (c Canvas) Plot(x, y Axis) Plot {
	if c.H < 3 {
		x.Label = nil
	}
	body, foot := c, c.Sub(0, 0, 0, 0)
	if x.Label != nil {
		body, foot = c.CutTop(c.H - 1)
	}
	margin := body.drawVertical(y)
	_, body = body.CutLeft(margin)
	_, foot = foot.CutLeft(margin)
	foot.drawHorizontal(x)
	return Plot{body, x, y}
}

// drawVertical labels the ends, and the middle or the quarters where there is room. It returns the width taken.
func (c Canvas) drawVertical(axis Axis) int {
	if axis.Label == nil || c.H == 0 {
		return 0
	}
	parts := 1
	for parts < 4 && c.H > 6*parts {
		parts *= 2
	}
	labels, width := make([]string, c.H), axis.Room
	for i := range parts + 1 {
		row := (4*c.H - 1) * (parts - i) / parts / 4
		labels[row] = axis.Label(axis.Min + (axis.Max-axis.Min)*float64(i)/float64(parts))
		width = max(width, c.Measure(Span{Text: labels[row]}))
	}
	for row, label := range labels {
		c.set(width, row, theme.Faint, '│')
		if label != "" {
			c.Sub(0, 0, width, c.H).Right(row, S(theme.Muted, label))
			c.set(width, row, theme.Faint, '┤')
		}
	}
	return width + 1
}

// drawHorizontal labels the ends, and as many even steps between them as fit.
func (c Canvas) drawHorizontal(axis Axis) {
	if c.H == 0 {
		return
	}
	first, last := S(theme.Muted, axis.Label(axis.Min)), S(theme.Muted, axis.Label(axis.Max))
	parts := axis.parts(c.W / (3*max(c.Measure(first), c.Measure(last))/2 + 6))
	for i := 1; i < parts; i++ {
		label := S(theme.Muted, axis.Label(axis.Min+(axis.Max-axis.Min)*float64(i)/float64(parts)))
		c.Line(c.W*i/parts-c.Measure(label)/2, 0, label)
	}
	if c.Measure(first, last) < c.W {
		c.Line(0, 0, first)
	}
	c.Right(0, last)
}

// dot sets one dot, counted from the top left. A cell takes the style of its latest dot.
func (p Plot) dot(x, y int, style theme.Style) {
	if x < 0 || y < 0 || !p.holds(x/2, y/4) {
		return
	}
	glyph := p.grid.cells[p.index(x/2, y/4)].glyph
	if glyph&^0xff != theme.Braille {
		glyph = theme.Braille
	}
	p.set(x/2, y/4, style, glyph|[4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}[y%4][x%2])
}

// dotX and dotY hold what is out of range at the edge.
func (p Plot) dotX(x float64) int {
	return int(math.Round(level(x, p.X.Min, p.X.Max) * float64(2*p.W-1)))
}

func (p Plot) dotY(y float64) int {
	return int(math.Round((1 - level(y, p.Y.Min, p.Y.Max)) * float64(4*p.H-1)))
}

// Cell returns the column and row of a point.
func (p Plot) Cell(x, y float64) (column, row int) { return p.dotX(x) / 2, p.dotY(y) / 4 }

// Point draws one dot of a scatter.
func (p Plot) Point(style theme.Style, x, y float64) {
	if known(x) && known(y) {
		p.dot(p.dotX(x), p.dotY(y), style)
	}
}

// Mark writes text that starts at a point, moved left if it would not fit.
func (p Plot) Mark(style theme.Style, x, y float64, text string) {
	if known(x) && known(y) {
		column, row := p.Cell(x, y)
		p.Text(max(min(column, p.W-p.Measure(Span{Text: text})), 0), row, style, text)
	}
}

// Segment joins two points.
func (p Plot) Segment(style theme.Style, x0, y0, x1, y1 float64) {
	if known(x0) && known(y0) && known(x1) && known(y1) {
		p.join(style, p.dotX(x0), p.dotY(y0), p.dotX(x1), p.dotY(y1))
	}
}

func (p Plot) join(style theme.Style, x0, y0, x1, y1 int) {
	steps := max(x1-x0, x0-x1, y1-y0, y0-y1, 1)
	for i := range steps + 1 {
		p.dot((x0*(steps-i)+x1*i+steps/2)/steps, (y0*(steps-i)+y1*i+steps/2)/steps, style)
	}
}

// Curve joins the points (xs[i], ys[i]) in order.
func (p Plot) Curve(style theme.Style, xs, ys []float64) {
	for i := range min(len(xs), len(ys)) {
		before := max(i-1, 0)
		p.Point(style, xs[i], ys[i])
		p.Segment(style, xs[before], ys[before], xs[i], ys[i])
	}
}

// Trace draws a line through values that are spread evenly over the whole width.
func (p Plot) Trace(style theme.Style, values []float64) {
	values = Resample(values, 2*p.W)
	for x, v := range values {
		switch {
		case !known(v):
		case x > 0 && known(values[x-1]):
			p.join(style, x-1, p.dotY(values[x-1]), x, p.dotY(v))
		default:
			p.dot(x, p.dotY(v), style)
		}
	}
}

// Area is Trace, filled down to the axis.
func (p Plot) Area(style theme.Style, values []float64) {
	values = Resample(values, 2*p.W)
	for x, v := range values {
		for y := p.dotY(v); known(v) && y < 4*p.H; y++ {
			p.dot(x, y, style|theme.Soft)
		}
	}
	for x, v := range values {
		if known(v) {
			p.dot(x, p.dotY(v), style)
		}
	}
}
