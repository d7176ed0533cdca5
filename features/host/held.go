package host

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	mostWatched   = 1 << 15
	heldCountStep = 2 * time.Second
	// leastHold is how long a connection must have got nowhere to count as held.
	leastHold = 2500 * time.Millisecond
	// lastHold takes its place at the end of the input, for connections that have begun something and stopped.
	lastHold = 50 * time.Millisecond
)

type watchedFlow struct {
	ref   flow.Ref
	since uint64 // record number
}

// watch lists a connection for the next count of held ones.
func (m *Monitor) watch(p *packet.Packet, e *flow.Entry[note], ref flow.Ref) {
	switch {
	case e.Note.traits&watching != 0:
	case len(m.watched) == mostWatched:
		m.targets.evicted++
	default:
		e.Note.traits |= watching
		m.watched = append(m.watched, watchedFlow{ref, p.Number})
	}
}

// pruneWatched makes room between two counts, by dropping the connections that have been put to use.
func (m *Monitor) pruneWatched() {
	m.watched = slices.DeleteFunc(m.watched, func(w watchedFlow) bool {
		e := m.flows.Find(w.ref)
		if e == nil {
			return true
		}
		_, marks := holding(e)
		if marks == 0 {
			e.Note.traits &^= watching
		}
		return marks == 0
	})
}

// countHeld books to their servers the connections that are being held open, or were closed unused since the last count.
func (m *Monitor) countHeld(now capture.Time, last bool) {
	m.nextHeldCount = now.Add(heldCountStep)
	kept := m.watched[:0]
	for _, w := range m.watched {
		e := m.flows.Find(w.ref)
		if e == nil {
			continue
		}
		lane, marks := holding(e)
		held := time.Duration(ageOf(&e.Flow, now)-e.Note.requestAge) * time.Millisecond
		if marks != 0 && (marks&isClosed != 0 || held >= leastHold || last && held >= lastHold && marks&(isPartial|isGreeted) != 0) {
			m.bookHeld(e, w.since, lane, marks, now)
		}
		if marks == 0 || marks&isClosed != 0 {
			e.Note.traits &^= watching
		} else {
			kept = append(kept, w)
		}
	}
	m.watched = kept
}

// holding says how a connection gets nowhere through its client's fault. It gives no marks if it does not.
func holding(e *flow.Entry[note]) (lane Lane, marks mark) {
	n := &e.Note
	closed := (e.Flags[flow.Client]|e.Flags[flow.Server])&(packet.FIN|packet.RST) != 0
	// A client that only listens has been sent more than a greeting.
	const greeting = 1000 // bytes, with the headers
	unused := n.traits&(used|served) == 0 && e.Flags[flow.Client]&packet.SYN != 0 &&
		(e.Packets[flow.Server] > 0 && e.Bytes[flow.Server] < greeting || e.Packets[flow.Server] == 0 && e.Bytes[flow.Client] < greeting)
	slow := n.traits&web != 0 && !closed && (n.traits&stalled != 0 || n.traits&waiting != 0 && n.traits&(unfinished|dripping) != 0)
	// One that closes after it was held has been counted.
	if !unused && !slow || closed && e.End.Sub(e.Start) >= leastHold {
		return 0, 0
	}
	for _, trait := range [...]struct {
		holds bool
		mark  mark
	}{
		{unused, isNew}, {n.traits&unfinished != 0, isPartial}, {n.traits&dripping != 0, isDripping}, {n.traits&served == 0, isMute},
		{n.traits&stalled != 0, isStalled}, {n.traits&greeted != 0, isGreeted}, {closed, isClosed}, {e.Verified, isVerified},
	} {
		if trait.holds {
			marks |= trait.mark
		}
	}
	if closed || n.traits&web == 0 {
		return Sessions, marks
	}
	return Connections, marks
}

func (m *Monitor) bookHeld(e *flow.Entry[note], since uint64, lane Lane, marks mark, now capture.Time) {
	p := packet.Packet{Time: now, Number: since}
	if t := m.targets.admit(key{e.Server, uint64(lane)}, &m.targetAdmission, &p); t != nil {
		if s := t.state.add(0, e.Client); s != nil {
			*s = sample{src: e.Client, dstPort: e.ServerPort, srcPort: e.ClientPort, marks: marks | protoMark(packet.TCP)}
			if marks&isStalled != 0 {
				s.size = e.Note.size
			}
		}
		t.Start, t.First, t.Last = min(t.Start, e.Start), min(t.First, p.Number), m.number
	}
}
