package chart

import (
	"unicode/utf8"

	"charm.land/lipgloss/v2"

	"github.com/hark/hark/tui/theme"
)

// Box draws a border with a title, and a note or legend at its right where that fits.
// It returns the inside, less a column of padding at each side.
func (c Canvas) Box(title string, note ...Span) Canvas {
	return c.StyledBox(theme.Faint, title, note...)
}

// StyledBox is Box with a border in another colour.
func (c Canvas) StyledBox(style theme.Style, title string, note ...Span) Canvas {
	if c.W < 2 || c.H < 2 {
		return c.Sub(0, 0, 0, 0)
	}
	edge := func(x, y, width, height int, glyph string) {
		r, _ := utf8.DecodeRuneInString(glyph)
		c.Sub(x, y, width, height).Fill(style, r)
	}
	border, right, bottom := lipgloss.RoundedBorder(), c.W-1, c.H-1
	edge(0, 0, c.W, 1, border.Top)
	edge(0, bottom, c.W, 1, border.Bottom)
	edge(0, 0, 1, c.H, border.Left)
	edge(right, 0, 1, c.H, border.Right)
	edge(0, 0, 1, 1, border.TopLeft)
	edge(right, 0, 1, 1, border.TopRight)
	edge(0, bottom, 1, 1, border.BottomLeft)
	edge(right, bottom, 1, 1, border.BottomRight)

	heading, used := c.Sub(1, 0, c.W-2, 1), 0
	if title != "" {
		used = heading.Text(0, 0, theme.Bold, " "+title+" ")
	}
	if width := c.Measure(note...); width > 0 && used+width+3 <= heading.W {
		heading.Right(0, append(append([]Span{{Text: " "}}, note...), Span{Text: " "})...)
	}
	return c.Sub(2, 1, c.W-4, c.H-2)
}

// Outline recolours the border of a box that fills the canvas, and makes it heavy enough to tell without colour.
func (c Canvas) Outline(style theme.Style) {
	for y := range c.H {
		for x := range c.W {
			if x > 0 && x < c.W-1 && y > 0 && y < c.H-1 {
				continue
			}
			switch glyph := c.grid.cells[c.index(x, y)].glyph; glyph {
			case '─':
				c.set(x, y, style, '━')
			case '│', '╭', '╮', '╰', '╯':
				c.set(x, y, style, glyph)
			}
		}
	}
}
