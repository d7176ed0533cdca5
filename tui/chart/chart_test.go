package chart

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/hark/hark/tui/theme"
)

func expect(t *testing.T, c Canvas, rows ...string) {
	t.Helper()
	if got, want := c.Plain(), strings.Join(rows, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTextIsInertClippedAndWhole(t *testing.T) {
	c := New(8, 4, theme.Theme{})
	c.Text(0, 0, theme.Plain, "a\x1b[2J")
	c.Text(1, 1, theme.Plain, "咖啡馆的网")
	c.Text(0, 2, theme.Plain, "咖啡e\u0301")
	c.Text(1, 2, theme.Plain, "x")
	c.Right(3, Span{Text: "\u0301📶"})
	expect(t, c, `a\x1b[2J`, " 咖啡馆…", " x啡e\u0301", "      📶")
}

func TestBoxesStayAlignedAroundAnyText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", " ", "界", "📶", "👨‍👩‍👧", "🇳🇴", "❤️", "e\u0301", "\x1b", "\xff", "\u202e", "\t", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		look := theme.Theme{ASCII: rapid.Bool().Draw(t, "ascii"), Widths: rapid.SampledFrom([]ansi.Method{ansi.WcWidth, ansi.GraphemeWidth}).Draw(t, "widths")}
		c, text := New(rapid.IntRange(2, 30).Draw(t, "width"), 5, look), strings.Join(rapid.SliceOf(pieces).Draw(t, "text"), "")
		inside := c.Box(text)
		inside.Wrap(0, theme.Bad, text)
		inside.Text(rapid.IntRange(-5, 30).Draw(t, "x"), 0, theme.Good, text)
		for row := range strings.SplitSeq(c.String(), "\n") {
			if width := look.Widths.StringWidth(row); width != c.W {
				t.Fatalf("%q is %d wide, want %d", row, width, c.W)
			}
		}
	})
}

func TestPartsTileTheCanvas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, next := New(rapid.IntRange(0, 200).Draw(t, "width"), 1, theme.Theme{}), 0
		for _, part := range c.Columns(rapid.SliceOfN(rapid.IntRange(1, 9), 1, 6).Draw(t, "weights")...) {
			if part.left != next {
				t.Fatalf("a part starts at %d, want %d", part.left, next)
			}
			next += part.W
		}
		if next != c.W {
			t.Fatalf("the parts cover %d of %d columns", next, c.W)
		}
	})
}

func TestChartHasAxesAndGaps(t *testing.T) {
	values := []float64{0, 5, math.NaN(), 10}
	for look, rows := range map[theme.Theme][]string{
		{}:            {"10 W┤      ⣿⣿", " 0 W┤⣀⣀⣿⣿  ⣿⣿", "     0 s  3 s"},
		{ASCII: true}: {"10 W+      ##", " 0 W+..##  ##", "     0 s  3 s"},
	} {
		c := New(13, 3, look)
		c.Plot(Axis{Max: 3, Label: Unit("s")}, Axis{Max: 10, Label: Unit("W")}).Area(theme.Good, values)
		expect(t, c, rows...)
	}
	if got := Spark(values, 0, 10); got != "▁▄ ▇" {
		t.Errorf("spark %q", got)
	}
	c := New(4, 1, theme.Theme{NoColor: true})
	c.Heat(0, values, 0, 10)
	expect(t, c, "·▒ █")
}

func TestChartsTakeAnyNumbers(t *testing.T) {
	number := rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(number).Draw(t, "values")
		c := New(rapid.IntRange(0, 40).Draw(t, "width"), rapid.IntRange(0, 20).Draw(t, "height"), theme.Theme{})
		axis := Fit(Unit("x"), values)
		plot := c.Sub(0, 1, c.W, c.H).Plot(axis, axis)
		plot.Trace(theme.Good, values)
		plot.Area(theme.Good, values)
		plot.Curve(theme.Good, values, values)
		plot.Heat(0, values, axis.Min, axis.Max)
		if above := c.Row(0).Plain(); above != "" {
			t.Fatalf("drew %q outside the canvas", above)
		}
	})
}

func TestResampleKeepsPeaks(t *testing.T) {
	if got := Resample([]float32{1, 9, 1, 2, float32(math.NaN()), 1}, 2); got[0] != 9 || got[1] != 2 {
		t.Errorf("got %v, want [9 2]", got)
	}
}

func TestTableShrinksDropsAndScrolls(t *testing.T) {
	table := Table{Columns: []Column{{Title: "name", Flex: 6}, {Title: "note", Drop: 1}, {Title: "n", Right: true}}}
	for i := range 20 {
		table.Add(Span{Text: "a long name"}, Span{Text: "optional"}, Span{Text: Count(i)})
	}
	c := New(12, 6, theme.Theme{})
	c.Table(table, 10)
	expect(t, c, "name       n", "a long …   8", "a long …   9", "a long …  10", "a long …  11", "  9–12 of 20")
}

func TestUnits(t *testing.T) {
	for _, c := range [][2]string{
		{SI(999.6, "b/s"), "1 kb/s"}, {SI(12345.0, "/s"), "12.3k/s"}, {SI(math.NaN(), "B"), Unknown}, {SI(0.0, ""), "0"},
		{Percent(0.314), "31%"}, {DBm(-52.4), "-52 dBm"}, {Count(-123456), "-123,456"}, {Plural(1, "flow"), "1 flow"},
		{Duration(20 * time.Millisecond), "20 ms"}, {Duration(1500 * time.Millisecond), "1.5 s"},
		{Duration(150 * time.Second), "2 min 30 s"}, {Duration(168 * time.Hour), "7 d"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
