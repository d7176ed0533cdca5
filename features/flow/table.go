package flow

import (
	"slices"

	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/packet"
)

// Entry is a flow, and what the table's owner keeps about it.
type Entry[Note any] struct {
	Flow
	Note Note
}

// Table holds the flows in progress. It must be given all of one Tracker's steps and endings, in order.
type Table[Note any] struct {
	// Opened and Evicted count flows since the start, and Active those that it holds.
	Opened, Evicted uint64
	Active          int

	finish func(*Entry[Note])
	pages  [][]Entry[Note]
}

// NewTable returns an empty table. finish, if not nil, sees each flow as it leaves.
func NewTable[Note any](finish func(*Entry[Note])) *Table[Note] {
	return &Table[Note]{finish: finish}
}

func (t *Table[Note]) at(slot uint32) *Entry[Note] { return &t.pages[slot/pageSize][slot%pageSize] }

// Find returns an entry, or nil if its flow has left.
func (t *Table[Note]) Find(ref Ref) *Entry[Note] {
	if e := t.at(ref.slot); e.live && e.serial == ref.serial {
		return e
	}
	return nil
}

// Prefetch has the processor load the entries of the first Lookahead steps.
func (t *Table[Note]) Prefetch(steps []Step) {
	var entries [Lookahead]cache.Line
	steps = steps[:min(len(steps), Lookahead)]
	for i := range steps {
		if slot := steps[i].Ref.slot; int(slot/pageSize) < len(t.pages) {
			entries[i] = cache.LineOf(t.at(slot))
		}
	}
	cache.Prefetch(entries[:len(steps)], 2)
}

// Count adds an IP packet to its flow.
func (t *Table[Note]) Count(p *packet.Packet, step *Step) *Entry[Note] {
	if step.Event&Opened != 0 {
		t.open(p, step)
	}
	e, from := t.at(step.Ref.slot), step.From&1
	if step.Event&Established != 0 {
		e.Established, e.Verified = true, step.Event&Verified != 0
	}
	e.End = p.Time
	e.Packets[from]++
	e.Bytes[from] += uint64(p.Length)
	e.Flags[from] |= p.Flags
	return e
}

func (t *Table[Note]) open(p *packet.Packet, step *Step) {
	if int(step.Ref.slot/pageSize) == len(t.pages) {
		t.pages = append(t.pages, make([]Entry[Note], pageSize))
	}
	e := t.at(step.Ref.slot)
	if step.replaced != Active {
		t.end(e, step.replaced)
	}
	t.Opened++
	t.Active++
	*e = Entry[Note]{}
	e.Proto, e.Start, e.serial, e.live = p.Proto, p.Time, step.Ref.serial, true
	if step.From == Client {
		e.Client, e.ClientPort, e.Server, e.ServerPort = p.Src, step.srcPort, p.Dst, step.dstPort
	} else {
		e.Client, e.ClientPort, e.Server, e.ServerPort = p.Dst, step.dstPort, p.Src, step.srcPort
	}
}

// End removes flows.
func (t *Table[Note]) End(endings []Ending) {
	var entries [Lookahead]cache.Line
	for some := range slices.Chunk(endings, Lookahead) {
		for i, ending := range some {
			entries[i] = cache.LineOf(t.at(ending.slot))
		}
		cache.Prefetch(entries[:len(some)], 2)
		for _, ending := range some {
			t.end(t.at(ending.slot), ending.reason)
		}
	}
}

func (t *Table[Note]) end(e *Entry[Note], reason Reason) {
	if reason == Evicted {
		t.Evicted++
	}
	e.Reason = reason
	if t.finish != nil {
		t.finish(e)
	}
	e.live = false
	t.Active--
}

// All yields the flows held.
func (t *Table[Note]) All(yield func(*Flow) bool) {
	for slot := range uint32(len(t.pages) * pageSize) {
		if e := t.at(slot); e.live && !yield(&e.Flow) {
			return
		}
	}
}
