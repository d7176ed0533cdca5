package devices

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// backlogRows is enough work to be worth another core.
const backlogRows = 2048

// backlog holds what an inventory has been told and has not yet entered, in the order of the calls.
type backlog struct {
	calls      []call
	flows      []flow.Flow
	neighbours []packet.Neighbour
	names      []packet.Name
	text       []byte // of the names
	windows    [][2]capture.Time
}

// call says which of a backlog's lists has the next row.
type call uint8

const (
	ofFlow call = iota
	ofNeighbour
	ofName
	ofWindow
)

// backlogs lets one be entered on another goroutine while the next fills. No verdict waits for the inventory,
// and on a network of many hosts it is a fifth of the analysis.
type backlogs struct {
	entering backlog
	entered  sync.WaitGroup
	_        cpu.CacheLinePad // the two goroutines must not write to one line
	filling  backlog
	behind   bool // one of the two may hold something
}

// ObserveFlow takes a flow that has ended.
func (v *Inventory) ObserveFlow(f *flow.Flow) {
	v.filling.flows = append(v.filling.flows, *f)
	v.queued(ofFlow)
}

// ObserveNeighbours ties link addresses to IP addresses.
func (v *Inventory) ObserveNeighbours(rows []packet.Neighbour) {
	for i := range rows {
		v.filling.neighbours = append(v.filling.neighbours, rows[i])
		v.queued(ofNeighbour)
	}
}

// ObserveNames takes what devices call themselves, and counts the names that are asked for.
func (v *Inventory) ObserveNames(rows []packet.Name) {
	b := &v.filling
	for _, row := range rows {
		if len(row.Text) <= longestName && row.Source != packet.DNSAnswer {
			b.text = append(b.text, row.Text...)
			row.Text = b.text[len(b.text)-len(row.Text):]
			b.names = append(b.names, row)
			v.queued(ofName)
		}
	}
}

// Advance tells the time, at the end of a window that began at start.
func (v *Inventory) Advance(start, end capture.Time) {
	if !v.behind {
		v.endWindow(start, end)
		return
	}
	v.filling.windows = append(v.filling.windows, [2]capture.Time{start, end})
	v.queued(ofWindow)
}

func (v *Inventory) queued(next call) {
	v.filling.calls, v.behind = append(v.filling.calls, next), true
	if len(v.filling.calls) == backlogRows {
		v.entered.Wait()
		v.filling, v.entering = v.entering, v.filling
		v.entered.Go(func() { v.enter(&v.entering) })
	}
}

// catchUp must come before the inventory is read.
func (v *Inventory) catchUp() {
	if v.behind {
		v.entered.Wait()
		v.enter(&v.filling)
		v.behind = false
	}
}

// enter empties a backlog into the inventory.
func (v *Inventory) enter(b *backlog) {
	var next [ofWindow + 1]int
	for _, kind := range b.calls {
		switch i := next[kind]; kind {
		case ofFlow:
			v.enterFlow(&b.flows[i])
		case ofNeighbour:
			v.enterNeighbour(&b.neighbours[i])
		case ofName:
			v.enterName(&b.names[i])
		case ofWindow:
			v.endWindow(b.windows[i][0], b.windows[i][1])
		}
		next[kind]++
	}
	*b = backlog{b.calls[:0], b.flows[:0], b.neighbours[:0], b.names[:0], b.text[:0], b.windows[:0]}
}
