package flow

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/packet"
)

// Limits bound a Tracker.
type Limits struct {
	// Flows, a power of two, is the most that it holds.
	Flows int
	// Unproven, a power of two, is about the most of them that a forged packet could have made. Past it, each
	// new flow replaces the oldest of those.
	Unproven int
}

const (
	// pageSize is how many slots a tracker starts with, and a table adds at once.
	pageSize = 512
	// Lookahead is how many flows are fetched from memory together.
	Lookahead = 32
)

// Tracker gives each flow a slot for as long as it lasts. It is told the time and has one owner.
type Tracker struct {
	limits    Limits
	index     index
	slots     []connection
	timers    timers
	free      []uint32
	opened    uint32
	newest    []indexed // by serial, modulo Limits.Unproven
	unproven  int
	hand      uint32
	nextSweep capture.Time
	due       []uint32
	datagrams *[1024]datagram

	hashes       [2][Lookahead]uint32
	lines        [2 * Lookahead]cache.Line // to prefetch
	openedBefore uint32                    // opened, at the last guess
}

// indexed is a flow's slot, and its hash.
type indexed struct{ slot, hash uint32 }

// datagram remembers the ports of a first fragment for the later ones.
type datagram struct {
	digest           uint64
	srcPort, dstPort uint16
}

// NewTracker returns a tracker without flows.
func NewTracker(limits Limits) *Tracker {
	t := &Tracker{limits: limits, index: newIndex(limits.Flows)}
	t.grow()
	return t
}

func (t *Tracker) at(slot uint32) *connection { return &t.slots[slot] }

// Track writes each packet's step to steps. Time must not step back.
//
// A packet leads to a cell of the index and the cell to a slot, and in a large table each is a wait for memory. So
// it takes Lookahead packets at a time: their cells load while it tracks the ones before, and their slots together.
func (t *Tracker) Track(steps []Step, packets []packet.Packet) {
	hashes, next := &t.hashes[0], &t.hashes[1]
	t.hash(next, steps, packets)
	for len(packets) > 0 {
		n := min(len(packets), Lookahead)
		hashes, next = next, hashes
		t.guess(steps[:n], hashes)
		t.hash(next, steps[n:], packets[n:])
		for i := range n {
			p, step := &packets[i], &steps[i]
			c := t.at(step.Ref.slot)
			from := c.sender(p, step)
			step.From, step.Ref.serial = from, c.serial
			found := c.differs(from, p.Src, step.srcPort)|c.differs(from.Other(), p.Dst, step.dstPort) == 0 && c.carries(p.Proto)
			// Most packets only go on with a conversation.
			if found && c.goesOn(p) {
				c.count(p, from)
			} else if p.Proto != packet.ARP {
				t.track(p, step, hashes[i], found)
			}
		}
		steps, packets = steps[n:], packets[n:]
	}
}

// hash begins the steps of the first Lookahead packets, and prefetches their cells.
func (t *Tracker) hash(hashes *[Lookahead]uint32, steps []Step, packets []packet.Packet) {
	n := min(len(packets), Lookahead)
	steps, packets = steps[:n], packets[:n]
	for i := range n {
		p, step := &packets[i], &steps[i]
		step.srcPort, step.dstPort, step.Event, step.replaced = p.SrcPort, p.DstPort, 0, Active
		if p.Fragment != packet.Whole || p.Proto == packet.ICMP || p.Proto == packet.ICMPv6 {
			step.srcPort, step.dstPort, step.Event = t.ports(p)
		}
		hashes[i] = t.index.end(p.Src, step.srcPort) + t.index.end(p.Dst, step.dstPort) + uint32(p.Proto)
		t.lines[i] = cache.LineOf(t.index.cell(hashes[i]))
	}
	cache.Prefetch(t.lines[:n], 1)
}

// guess gives each step its likeliest slot, and prefetches those and the ones that a flood is about to replace.
func (t *Tracker) guess(steps []Step, hashes *[Lookahead]uint32) {
	for i := range steps {
		steps[i].Ref.slot = t.index.likeliest(hashes[i])
		t.lines[i] = cache.LineOf(t.at(steps[i].Ref.slot))
	}
	cache.Prefetch(t.lines[:len(steps)], 1)
	if t.unproven < t.limits.Unproven/4 { // far from crowded
		return
	}
	// Keep Lookahead ahead of the flows that are replaced: as many come into reach as were opened since the last guess.
	n := 0
	for serial := t.opened + Lookahead - min(t.opened-t.openedBefore, Lookahead); serial != t.opened+Lookahead; serial++ {
		if turn := int(serial) & (t.limits.Unproven - 1); turn < len(t.newest) {
			t.lines[n], t.lines[n+1] = cache.LineOf(t.at(t.newest[turn].slot)), cache.LineOf(t.index.cell(t.newest[turn].hash))
			n += 2
		}
	}
	t.openedBefore = t.opened
	cache.Prefetch(t.lines[:n], 1)
}

// track takes any IP packet. found says that its step has the slot and the side already.
func (t *Tracker) track(p *packet.Packet, step *Step, hash uint32, found bool) {
	for at := hash; !found && *t.index.cell(at) != 0; at++ {
		if cell := *t.index.cell(at); uint32(cell>>32) == hash {
			c := t.at(uint32(cell) - 1)
			step.Ref.slot, step.From = uint32(cell)-1, c.sender(p, step)
			found = c.differs(step.From, p.Src, step.srcPort)|c.differs(step.From.Other(), p.Dst, step.dstPort) == 0 && c.carries(p.Proto)
		}
	}
	c := t.at(step.Ref.slot)
	switch {
	case !found:
	case p.Time > c.deadline():
		step.replaced = t.remove(step.Ref.slot, Timeout)
	case c.reused(p, step.From):
		step.replaced = t.remove(step.Ref.slot, Ended)
	}
	if !found || step.replaced != Active {
		c = t.open(p, step, hash)
	}

	from, proven := step.From&1, c.proven()
	switch {
	case c.established:
	case p.Proto == packet.TCP:
		step.Event |= c.follow(p, from)
	case c.packets[from.Other()] > 0:
		c.established, step.Event = true, step.Event|Established
	}
	c.count(p, from)
	step.Ref.serial, c.settled = c.serial, c.established && c.proven()
	if !proven && c.proven() {
		t.unproven--
	}
	if step.Event&Opened != 0 || p.Flags&(packet.FIN|packet.RST) != 0 {
		t.timers.set(step.Ref.slot, c.deadline())
	}
}

// ports gives a packet without two ports those of its flow.
func (t *Tracker) ports(p *packet.Packet) (src, dst uint16, _ Event) {
	src, dst = p.SrcPort, p.DstPort
	if control, query := p.Control(); control == packet.Reply {
		src, dst = uint16(query)<<8|p.DstPort&0xff, p.SrcPort
	}
	if p.Fragment == packet.Whole {
		return src, dst, 0
	}
	if t.datagrams == nil {
		t.datagrams = new([1024]datagram)
	}
	digest := p.Src.Digest() + 3*p.Dst.Digest() + uint64(p.Datagram) + uint64(p.Proto)<<16
	first := &t.datagrams[digest%uint64(len(t.datagrams))]
	if p.Fragment == packet.FirstFragment {
		*first = datagram{digest, src, dst}
	}
	if first.digest != digest {
		return 0, 0, Orphan
	}
	return first.srcPort, first.dstPort, 0
}

// open begins a packet's flow. A step can tell of one flow that has ended, in the slot that the new one takes.
func (t *Tracker) open(p *packet.Packet, step *Step, hash uint32) *connection {
	turn := int(t.opened) & (t.limits.Unproven - 1)
	if turn == len(t.newest) {
		t.newest = append(t.newest, indexed{})
	} else if oldest := t.newest[turn].slot; t.crowded() && step.replaced == Active {
		if c := t.at(oldest); c.live && c.serial == t.opened-uint32(t.limits.Unproven) && !c.proven() {
			step.replaced = t.remove(oldest, Evicted)
		}
	}
	switch {
	case len(t.free) > 0:
	case len(t.slots) < t.limits.Flows:
		t.grow()
	default:
		step.replaced = t.remove(t.slightest(), Evicted)
	}
	slot := t.free[len(t.free)-1]
	t.free, t.newest[turn] = t.free[:len(t.free)-1], indexed{slot, hash}
	t.index.insert(hash, slot)
	step.Ref.slot, step.From, step.Event = slot, firstSender(p, step.srcPort, step.dstPort), step.Event|Opened

	c := t.at(slot)
	*c = connection{}
	c.proto, c.serial, c.live = p.Proto, t.opened, true
	from := step.From & 1
	c.addrs[from], c.ports[from], c.addrs[from^1], c.ports[from^1] = p.Src, step.srcPort, p.Dst, step.dstPort
	t.opened++
	t.unproven++
	return c
}

// crowded reports whether new flows replace the oldest unproven ones, as in a flood.
func (t *Tracker) crowded() bool { return t.unproven > t.limits.Unproven/2 }

// grow doubles the slots.
func (t *Tracker) grow() {
	size := len(t.slots)
	slots := make([]connection, max(2*size, pageSize))
	copy(slots, t.slots)
	t.slots = slots
	t.timers.grow(len(slots) - size)
	for slot := len(slots); slot > size; slot-- {
		t.free = append(t.free, uint32(slot-1))
	}
}

// slightest picks, from the next few slots of a full tracker, the flow that is least worth keeping.
func (t *Tracker) slightest() uint32 {
	// Each packet, up to a few, is worth some seconds of recency.
	worth := func(c *connection) capture.Time {
		if c.closed() {
			return 0
		}
		return c.end.Add(time.Duration(min(c.packets[Client]+c.packets[Server], provenPackets)) * 10 * time.Second)
	}
	slightest := t.hand
	for range 8 {
		if worth(t.at(t.hand)) < worth(t.at(slightest)) {
			slightest = t.hand
		}
		t.hand = (t.hand + 1) % uint32(len(t.slots))
	}
	return slightest
}

func (t *Tracker) hashOf(c *connection) uint32 {
	return t.index.end(c.addrs[Client], c.ports[Client]) + t.index.end(c.addrs[Server], c.ports[Server]) + uint32(c.proto)
}

// endedBy returns why a flow ends: for the reason given, unless TCP had closed it.
func (c *connection) endedBy(reason Reason) Reason {
	if c.closed() {
		return Ended
	}
	return reason
}

// remove frees a slot, and returns why the flow ended.
func (t *Tracker) remove(slot uint32, reason Reason) Reason {
	c := t.at(slot)
	if !c.proven() {
		t.unproven--
	}
	t.index.remove(t.hashOf(c), slot)
	c.live, t.free = false, append(t.free, slot)
	return c.endedBy(reason)
}

// Expire appends to dst the flows that have fallen silent, and all others if the input has ended.
// It looks once a second, however often it is called.
func (t *Tracker) Expire(dst []Ending, now capture.Time, last bool) []Ending {
	if now >= t.nextSweep {
		t.nextSweep = now.Add(time.Second)
		t.due = t.timers.takeDue(t.due[:0], now)
		for slots := range slices.Chunk(t.due, Lookahead) {
			dst = t.expire(dst, slots, now)
		}
	}
	if !last {
		return dst
	}
	for slot := range uint32(len(t.slots)) {
		if c := t.at(slot); c.live {
			dst = append(dst, Ending{slot, c.endedBy(Flushed)})
		}
	}
	return dst
}

func (t *Tracker) expire(dst []Ending, slots []uint32, now capture.Time) []Ending {
	for i, slot := range slots {
		t.lines[i] = cache.LineOf(t.at(slot))
	}
	cache.Prefetch(t.lines[:len(slots)], 1)
	for i, slot := range slots {
		t.lines[i] = cache.LineOf(t.index.cell(t.hashOf(t.at(slot))))
	}
	cache.Prefetch(t.lines[:len(slots)], 1)
	for _, slot := range slots {
		if deadline := t.at(slot).deadline(); deadline < now {
			dst = append(dst, Ending{slot, t.remove(slot, Timeout)})
		} else {
			t.timers.set(slot, deadline)
		}
	}
	return dst
}
