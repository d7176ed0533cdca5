// Package chart draws text, boxes, tables and charts on a grid of terminal cells. It needs no terminal.
//
// Whatever is drawn is clipped to its canvas and made inert, and glyphs turn into ASCII when the theme asks,
// so callers check neither sizes nor text. NaN stands for a gap and is drawn as one.
package chart

import (
	"strings"
	"unicode/utf8"

	"github.com/hark/hark/tui/theme"
)

// cell is one column of one row. The second half of a wide character has the glyph 0.
type cell struct {
	glyph rune
	style theme.Style
	// joined is 1 + an index into grid.clusters where the character is several code points.
	joined uint16
}

type grid struct {
	cells    []cell
	clusters []string
	width    int
	theme    theme.Theme
}

// Canvas is a rectangle of a grid. Copies draw on the same cells.
type Canvas struct {
	W, H      int
	left, top int
	grid      *grid
}

// New returns a blank canvas.
func New(width, height int, look theme.Theme) Canvas {
	width, height = max(width, 0), max(height, 0)
	c := Canvas{W: width, H: height, grid: &grid{cells: make([]cell, width*height), width: width, theme: look}}
	for i := range c.grid.cells {
		c.grid.cells[i].glyph = ' '
	}
	return c
}

// Theme returns the theme that the canvas was made with.
func (c Canvas) Theme() theme.Theme { return c.grid.theme }

// Sub returns the part of a rectangle that lies within c.
func (c Canvas) Sub(x, y, width, height int) Canvas {
	left, top := min(max(x, 0), c.W), min(max(y, 0), c.H)
	right, bottom := min(max(x+width, left), c.W), min(max(y+height, top), c.H)
	return Canvas{W: right - left, H: bottom - top, left: c.left + left, top: c.top + top, grid: c.grid}
}

// Row returns one row.
func (c Canvas) Row(y int) Canvas { return c.Sub(0, y, c.W, 1) }

// CutTop splits c below its first n rows. Use c.H-n to cut n off the bottom.
func (c Canvas) CutTop(n int) (top, rest Canvas) {
	return c.Sub(0, 0, c.W, n), c.Sub(0, max(n, 0), c.W, c.H)
}

// CutLeft splits c after its first n columns.
func (c Canvas) CutLeft(n int) (left, rest Canvas) {
	return c.Sub(0, 0, n, c.H), c.Sub(max(n, 0), 0, c.W, c.H)
}

// Rows stacks one part for each weight.
func (c Canvas) Rows(weights ...int) []Canvas { return c.share(c.H, weights, Canvas.CutTop) }

// Columns sets one part for each weight side by side.
func (c Canvas) Columns(weights ...int) []Canvas { return c.share(c.W, weights, Canvas.CutLeft) }

func (c Canvas) share(room int, weights []int, cut func(Canvas, int) (Canvas, Canvas)) []Canvas {
	total := 0
	for _, weight := range weights {
		total += weight
	}
	parts := make([]Canvas, len(weights))
	for i, weight := range weights {
		size := (room*weight + total/2) / max(total, 1)
		parts[i], c = cut(c, size)
		room, total = room-size, total-weight
	}
	return parts
}

func (c Canvas) holds(x, y int) bool { return x >= 0 && y >= 0 && x < c.W && y < c.H }

func (c Canvas) index(x, y int) int { return (c.top+y)*c.grid.width + c.left + x }

// set draws one narrow glyph of the console's own.
func (c Canvas) set(x, y int, style theme.Style, glyph rune) {
	if !c.holds(x, y) {
		return
	}
	cells, i := c.grid.cells, c.index(x, y)
	// Covering part of a wide character blanks the rest of it.
	for j := i; cells[j].glyph == 0; j-- {
		cells[j] = cell{glyph: ' '}
		if cells[j-1].glyph != 0 {
			cells[j-1] = cell{glyph: ' '}
			break
		}
	}
	for j := i + 1; j < len(cells) && cells[j].glyph == 0; j++ {
		cells[j] = cell{glyph: ' '}
	}
	cells[i] = cell{glyph: glyph, style: style}
}

// Fill covers the canvas with a narrow glyph.
func (c Canvas) Fill(style theme.Style, glyph rune) {
	for y := range c.H {
		for x := range c.W {
			c.set(x, y, style, glyph)
		}
	}
}

// Highlight marks what has been drawn as selected.
func (c Canvas) Highlight() {
	for y := range c.H {
		for x := range c.W {
			c.grid.cells[c.index(x, y)].style |= theme.Selected
		}
	}
}

// String returns the rows with their styles, for a terminal. It has no final newline.
func (c Canvas) String() string { return c.render(true) }

// Plain returns the rows without escape sequences, for a file or a pipe.
func (c Canvas) Plain() string { return c.render(false) }

func (c Canvas) render(styled bool) string {
	var out strings.Builder
	out.Grow(2 * c.W * c.H)
	sequences := map[theme.Style]string{theme.Plain: "\x1b[m"}
	for y := range c.H {
		if y > 0 {
			out.WriteByte('\n')
		}
		row := c.grid.cells[c.index(0, y):c.index(c.W, y)]
		for len(row) > 0 && row[len(row)-1].glyph == ' ' && (!styled || !row[len(row)-1].painted()) {
			row = row[:len(row)-1]
		}
		current := theme.Plain
		for _, cell := range row {
			if styled && cell.style != current {
				current = cell.style
				if sequences[current] == "" {
					sequences[current] = c.grid.theme.Sequence(current)
				}
				out.WriteString(sequences[current])
			}
			c.grid.write(&out, cell)
		}
		if current != theme.Plain {
			out.WriteString(sequences[theme.Plain])
		}
	}
	return out.String()
}

// painted reports whether the cell shows even when blank.
func (c cell) painted() bool { return c.style&(theme.Reverse|theme.Selected|theme.Fill) != 0 }

func (g *grid) write(out *strings.Builder, c cell) {
	switch {
	case g.theme.ASCII && c.glyph == 0:
		out.WriteByte('?')
	case g.theme.ASCII:
		out.WriteByte(theme.ToASCII(c.glyph))
	case c.joined > 0:
		out.WriteString(g.clusters[c.joined-1])
	case c.glyph >= utf8.RuneSelf:
		out.WriteRune(c.glyph)
	case c.glyph != 0:
		out.WriteByte(byte(c.glyph))
	}
}

// Dim fades what has been drawn, to set a dialog off from it.
func (c Canvas) Dim() {
	for y := range c.H {
		for x := range c.W {
			c.grid.cells[c.index(x, y)].style = theme.Faint
		}
	}
}
