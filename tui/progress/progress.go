// Package progress draws a bar for long work, on a terminal only.
package progress

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/hark/hark/tui/inert"
)

const (
	delay    = 400 * time.Millisecond // quick work shows no bar
	interval = 100 * time.Millisecond
)

// Bar is one line that is redrawn in place. It is safe for concurrent use, and a nil Bar shows nothing.
type Bar struct {
	terminal *os.File
	mu       sync.Mutex
	due      time.Time
	shown    bool
}

// New returns a bar on out, or nil if out is not a terminal that can redraw a line.
func New(out io.Writer) *Bar {
	file, ok := out.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &Bar{terminal: file, due: time.Now().Add(delay)}
}

// Set shows that a fraction of a step, 0 to 1, is done. A negative fraction shows the step alone.
func (b *Bar) Set(step string, done float64) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if now.Before(b.due) {
		return
	}
	b.due, b.shown = now.Add(interval), true
	width, _, _ := term.GetSize(int(b.terminal.Fd())) // 0 if unknown
	if width == 0 {
		width = 80
	}
	fmt.Fprint(b.terminal, "\r", line(step, done, width-1), ansi.EraseLineRight)
}

// Clear removes the bar. Call it before other output, and at the end.
func (b *Bar) Clear() {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.shown {
		fmt.Fprint(b.terminal, "\r", ansi.EraseLineRight)
	}
	b.shown = false
}

func line(step string, done float64, width int) string {
	const cells = 24
	text := inert.Text(step)
	if done >= 0 {
		full := int(min(done, 1) * cells)
		text = fmt.Sprintf("[%s%s] %3.0f%%  %s", strings.Repeat("#", full), strings.Repeat(".", cells-full), 100*min(done, 1), text)
	}
	return ansi.Truncate(text, width, "")
}
