package pane

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/hark/hark/tui/chart"
)

// Clusters is a pane. Its zero value is ready for use.
type Clusters struct{}

// Name implements Pane.
func (*Clusters) Name() string { return "Clusters" }

// Missing implements Pane.
func (*Clusters) Missing(*View) string { return "Nothing to show for this input." }

// Keys implements Pane.
func (*Clusters) Keys() []key.Binding { return nil }

// Press implements Pane.
func (*Clusters) Press(tea.KeyPressMsg, *View) {}

// Draw implements Pane.
func (p *Clusters) Draw(c chart.Canvas, _ *View) { c.Box(p.Name()) }

// DrawTile implements Tile.
func (p *Clusters) DrawTile(c chart.Canvas, _ *View) { c.Box(p.Name()) }
