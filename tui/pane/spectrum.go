package pane

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/hark/hark/tui/chart"
)

// Spectrum is a pane. Its zero value is ready for use.
type Spectrum struct{}

// Name implements Pane.
func (*Spectrum) Name() string { return "Spectrum" }

// Missing implements Pane.
func (*Spectrum) Missing(*View) string { return "Nothing to show for this input." }

// Keys implements Pane.
func (*Spectrum) Keys() []key.Binding { return nil }

// Press implements Pane.
func (*Spectrum) Press(tea.KeyPressMsg, *View) {}

// Draw implements Pane.
func (p *Spectrum) Draw(c chart.Canvas, _ *View) { c.Box(p.Name()) }

// DrawTile implements Tile.
func (p *Spectrum) DrawTile(c chart.Canvas, _ *View) { c.Box(p.Name()) }
