package pane

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/hark/hark/tui/chart"
)

// Models is a pane. Its zero value is ready for use.
type Models struct{}

// Name implements Pane.
func (*Models) Name() string { return "Models" }

// Missing implements Pane.
func (*Models) Missing(*View) string { return "Nothing to show for this input." }

// Keys implements Pane.
func (*Models) Keys() []key.Binding { return nil }

// Press implements Pane.
func (*Models) Press(tea.KeyPressMsg, *View) {}

// Draw implements Pane.
func (p *Models) Draw(c chart.Canvas, _ *View) { c.Box(p.Name()) }
