package host

import (
	"net/netip"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// Totals is all that a convicted source has done in one activity, where a Source describes only its latest acts.
type Totals struct {
	Addr     packet.Addr
	Activity Activity
	Service  packet.Service // of logins
	Extent
	// Acts counts probes, or the logins that did not succeed. Hosts and Ports are the distinct targets.
	Acts, Hosts, Ports int

	// Answered counts the targets of a scan that answered, and Open lists the first of them.
	Answered int
	Open     []netip.AddrPort

	Connections, Refused int
	// Legible says that a login that succeeded would have been noticed.
	Legible bool
	// Accepted logins are break-ins. Doubtful ones may be: the session went on, or the source had logged in there before.
	Accepted, Doubtful int
	// Entered is the server of the first break-in, which came after so many guesses.
	Entered      packet.Addr
	EnteredAfter int
}

// conviction says that a source's totals are reported, until it pauses for longer than hold.
type conviction struct {
	convicted bool
	hold      time.Duration
	followed  int // successful logins
}

// Totals returns those that changed in the window that Sources has just ended, with those of the rows confirmed since.
// They are valid until the next call of Sources.
func (m *Monitor) Totals() []Totals { return m.totals }

// Confirm tells the monitor that a row was an attack, which goes on unless it pauses for longer than hold. The row's
// evidence is then spent, so that the verdict ends when the attack does, and an upload is not learned as usual.
func (m *Monitor) Confirm(row *Source, now capture.Time, hold time.Duration) {
	k := key{row.Addr, uint64(row.Activity)}
	switch row.Activity {
	case Logins:
		if e := m.findGuesser(row.Addr, row.Service); e != nil {
			g := &e.state
			g.guesses = slices.DeleteFunc(g.guesses, func(s guess) bool { return s.judged })
			g.convicted, g.hold, e.weight = true, max(g.hold, hold), 2*mostGuesses
			m.totals = append(m.totals, m.loginTotals(g, now))
		}
	case Uploads:
		if e := m.uploaders.find(k); e != nil {
			e.state.minutes = [len(e.state.minutes)]float32{}
			e.state.meet(row.Host.Value, row.End).confirmed = true
		}
		return
	case Flooding:
	default:
		if e := m.probers.find(k); e != nil {
			m.confirmScan(e, row, now, hold)
		}
	}
	m.suspect(row.Addr, Attacker, now)
}

const (
	maxIntruders = 16
	// intruderWatch is how long what a source does after a break-in counts as part of the attack.
	intruderWatch = time.Hour
)

// intruder is a guesser that has got in.
type intruder struct {
	key        key
	end, until capture.Time
	last       uint64 // its latest record, or 0 once that has been reported
}

func (m *Monitor) followIntruder(g *guesser, now capture.Time) {
	k := loginKey(g.totals.Addr, g.totals.Service)
	m.intruders = slices.DeleteFunc(m.intruders, func(i intruder) bool { return i.key == k })
	if len(m.intruders) == maxIntruders {
		m.intruders = slices.Delete(m.intruders, 0, 1)
		m.guessers.evicted++
	}
	m.intruders = append(m.intruders, intruder{key: k, end: now, until: now.Add(intruderWatch)})
	g.totals.Last = m.number // it may have got in before it was convicted
	if g.totals.Accepted > 0 {
		m.suspect(g.totals.Entered, BrokenInto, now)
	}
}

// observeIntruders notes the latest packet to or from each.
func (m *Monitor) observeIntruders(packets []packet.Packet) {
	for i := range m.intruders {
		in := &m.intruders[i]
		for j := len(packets) - 1; j >= 0; j-- {
			if p := &packets[j]; p.Src == in.key.addr || p.Dst == in.key.addr {
				in.end, in.last = p.Time, p.Number
				break
			}
		}
	}
}

// reviewIntruders extends the totals of each to its latest packet.
func (m *Monitor) reviewIntruders(now capture.Time) {
	kept := m.intruders[:0]
	for _, in := range m.intruders {
		e := m.guessers.find(in.key)
		if e == nil || now > in.until || now.Sub(in.end) > e.state.hold {
			continue
		}
		if in.last != 0 {
			e.End, e.state.totals.End, e.state.totals.Last, e.state.lastGuess = in.end, in.end, in.last, in.end
			m.guessers.touch(e)
		}
		in.last = 0
		kept = append(kept, in)
	}
	m.intruders = kept
}
