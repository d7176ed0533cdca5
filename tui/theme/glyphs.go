package theme

import (
	"math/bits"
	"strings"

	"github.com/hark/hark/detect"
)

// Braille is the pattern without dots. The other 255 follow it, one bit a dot.
const Braille = '\u2800'

// standIns pairs each glyph that the console draws with the ASCII character that replaces it.
const standIns = "╭+╮+╰+╯+┌+┐+└+┘+├+┤+┬+┴+┼+─-│|━=┃|╌-┄-┊:" +
	"▁_▂.▃-▄-▅=▆=▇#█#▀\"▏|▎|▍|▌|▋#▊#▉#░:▒+▓*■#□o" +
	"▲!△^▼v▽v▶>▸>◀<●*○o◌~◆@◇o•*·.…~‖=×x✓v✗x" +
	"←<→>↑^↓v↔-–-—-−-±~≈~≤<≥>µu°o²2’'“\"”\""

// ToASCII returns the stand-in for a glyph, or a question mark.
func ToASCII(r rune) byte {
	if r < 0x80 {
		return byte(r)
	}
	if dots := uint(r - Braille); dots <= 0xff {
		const upper, lower = 0x1b, 0xe4
		switch {
		case bits.OnesCount(dots) > 5:
			return '#'
		case dots&upper != 0 && dots&lower != 0:
			return ':'
		case dots&upper != 0:
			return '\''
		case dots != 0:
			return '.'
		}
		return ' '
	}
	if _, after, found := strings.Cut(standIns, string(r)); found {
		return after[0]
	}
	return '?'
}

// State returns the mark and the style of a detector's state.
func State(state detect.State) (mark string, style Style) {
	switch state {
	case detect.Alarm:
		return "▲", Bad | Bold
	case detect.Clear:
		return "●", Good
	case detect.Learning:
		return "◌", Warn
	case detect.CannotTell:
		return "?", Muted
	}
	return "·", Muted
}

// Marker returns a shape for the nth of several groups, so that they differ without colour.
func Marker(n int) string {
	markers := [...]string{"●", "◆", "■", "×", "+", "○"}
	return markers[uint(n)%uint(len(markers))]
}
