package host

import (
	"slices"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// quality weighs the signs that a capture is too poor to show what went unanswered. Its counts are halved each minute.
type quality struct {
	paired   uint32 // flows that became conversations
	unpaired uint32 // answers whose question was missed, while others like it were heard or from a local server
	cut      uint32 // TCP segments that end before their flags
	blind    uint32 // clients' segments that end before their content shows
}

func (h *quality) fade() { *h = quality{h.paired / 2, h.unpaired / 2, h.cut / 2, h.blind / 2} }

// Doubt says what keeps the capture from showing every attack, or is empty.
func (m *Monitor) Doubt() string {
	const least = 20
	switch h := &m.quality; {
	case h.cut >= least && h.cut > h.paired:
		return "TCP headers are cut before their flags; capture at least 128 bytes of each packet"
	case h.blind >= least && h.blind > h.paired/2:
		return "packets are cut before their content, which shows logins and requests; capture whole packets"
	case h.unpaired >= least && h.unpaired > h.paired/2:
		return "many answers are heard without their questions, so the capture is sampled, lossy or partly one-way"
	}
	return ""
}

// observeUnpaired takes an answer that began its flow. A capture that misses packets at random misses as many
// answers as questions, so each such answer stands for one that a heard question seems to lack.
func (m *Monitor) observeUnpaired(p *packet.Packet, e *flow.Entry[note]) {
	lane, what := laneOf(p.Proto), completed
	if lane != UDP {
		what = accepted
	}
	if busy, excused := m.credit(p.Src, lane, what), m.matchAnswer(p, probeLane(p.Proto), e.ServerPort); busy || excused || lane == TCP && m.private(p.Src) {
		m.quality.unpaired++
	}
}

// observeLateQuestion takes a question that is stamped after its answer, as happens where each direction has its own
// tap. The answer was asked for after all.
func (m *Monitor) observeLateQuestion(p *packet.Packet, e *flow.Entry[note]) {
	m.quality.unpaired = max(m.quality.unpaired, 1) - 1
	if p.Flags&packet.SYN != 0 && e.Flags[flow.Server]&packet.SYN != 0 {
		m.credit(p.Src, TCP, completed)
	}
}

// matchAnswer strikes off one failed attempt on a port by the receiver of an unpaired answer, if it has made any.
func (m *Monitor) matchAnswer(answer *packet.Packet, activity Activity, port uint16) bool {
	e := m.probers.find(key{answer.Dst, uint64(activity)})
	if e == nil {
		return false
	}
	at := slices.IndexFunc(e.state.contacts, func(c contact) bool { return c.port == port && !c.is(closedPort) })
	if at >= 0 {
		e.state.dropAnswered(at, answer.Time)
		e.weight = uint32(len(e.state.contacts))
	}
	return at >= 0
}
