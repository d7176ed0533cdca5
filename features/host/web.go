package host

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// A connection borrows the traits of datagrams.
const (
	plain   = framed       // its requests can be read
	greeted = framedBefore // the client has sent MQTT's CONNECT
)

const (
	// largestDrip is the most bytes of a request's part that is no upload.
	largestDrip = 200
	// shortestWait is the fewest milliseconds that a real client waits for its response, or a slow one between two parts.
	shortestWait = 500
)

// beginStream takes the segment that established a connection.
func (m *Monitor) beginStream(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	n := &e.Note
	synHeard, afterSYN := e.Flags[flow.Client]&packet.SYN != 0, n.straySeq+1
	n.straySeq, n.ack = p.Seq, p.Ack
	if step.From == flow.Server {
		n.straySeq, n.ack = p.Ack, p.Seq
	}
	if synHeard && near(afterSYN, n.straySeq) {
		n.straySeq = afterSYN
	}
	if webPort(e.ServerPort) || !synHeard && step.From == flow.Client && p.Web == packet.HeaderLine {
		n.traits |= web
	}
	if synHeard || n.traits&web != 0 {
		m.watch(p, e, step.Ref)
	}
}

// joinRequest takes data of a connection that is older than the capture. A few bytes in the clear, to a web server,
// are part of a request that began before.
func joinRequest(p *packet.Packet, n *note) {
	if p.Web == packet.HeaderLine || webPort(p.DstPort) && p.Web == packet.NotWeb && p.Payload <= largestDrip && p.Head[0]-' ' < 95 {
		n.traits |= web | waiting | unfinished
	}
}

// observeStream takes a segment of an established TCP connection.
func (m *Monitor) observeStream(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	n := &e.Note
	switch {
	case step.From == flow.Client:
		// A repeated segment, a copy and a keep-alive probe all end where the client has been before.
		end := p.Seq + p.Payload
		fresh := p.Payload > 0 && int32(end-n.straySeq) > 0 && (p.Payload > 1 || p.Head[0] != 0)
		if int32(p.Seq-n.straySeq) > 1 { // the tap has missed some data
			n.traits |= used
		}
		if fresh {
			n.straySeq = end
			if p.Cut || p.Login == packet.CutRequest && p.Head[0] == 'P' { // a POST may hold a password
				m.quality.blind++
			}
			recognise(p, e)
		}
		if n.traits&web != 0 {
			m.observeWebClient(p, e, step.Ref, fresh)
		}
	case n.traits&web == 0:
		if n.traits&(greeted|used) == greeted && p.Payload > 0 && p.Head[0] == mqttConnAck && p.Head[3] != 0 {
			n.traits |= used // a refused login is the botnet detector's
		}
	case p.Web != packet.NotWeb && m.copied(p, e):
		return
	case p.Payload > 0:
		m.observeResponse(p, e)
	case p.Flags&packet.RST != 0 && n.traits&waiting != 0:
		n.traits &^= waiting
		m.credit(e.Server, Requests, refused)
	}
	m.observeLogin(p, e, step)
}

// The first bytes of MQTT's control packets.
const mqttConnect, mqttConnAck, mqttPing, mqttDisconnect = 0x10, 0x20, 0xc0, 0xe0

// connectSize is the size of the MQTT CONNECT that starts so, or 0 if none does.
func connectSize(head [8]byte) uint32 {
	switch {
	case head[0] != mqttConnect:
		return 0
	case string(head[4:6]) == "MQ":
		return 2 + uint32(head[1])
	case string(head[5:7]) == "MQ": // after a length of two bytes
		return 3 + uint32(head[1]&0x7f) + uint32(head[2])<<7
	}
	return 0
}

// recognise tells from a client's data what its connection is for.
func recognise(p *packet.Packet, e *flow.Entry[note]) {
	n, head := &e.Note, &p.Head
	switch {
	case p.Web.IsRequest():
		n.traits |= web | plain | used
	case n.traits&used != 0:
	case n.traits&greeted != 0 && (head[0] == mqttPing || head[0] == mqttDisconnect):
	case n.traits&greeted != 0 && p.Payload <= uint32(n.size): // the rest of the CONNECT
		n.size -= uint16(p.Payload)
	case p.Payload <= connectSize(p.Head):
		n.traits, n.size = n.traits&^web|greeted, uint16(connectSize(p.Head)-p.Payload)
	case string(head[:2]) == "\x16\x03" && !otherTLSPort(e.ServerPort): // a TLS handshake
		n.traits |= web | used
	default:
		n.traits |= used
	}
}

// observeWebClient follows requests. Under TLS a request is a turn: whatever the client sends between two answers.
func (m *Monitor) observeWebClient(p *packet.Packet, e *flow.Entry[note], ref flow.Ref, fresh bool) {
	n := &e.Note
	// The client's acknowledgements give away a response that goes unheard, or is stamped late.
	if n.traits&waiting != 0 && p.Flags&packet.ACK != 0 && int32(p.Ack-n.ack) > 1 {
		if e.Packets[flow.Server] == 0 || n.traits&plain == 0 {
			m.credit(e.Server, Requests, accepted)
		}
		n.answer()
	}
	if p.Window == 0 && p.Flags&(packet.FIN|packet.RST) == 0 {
		n.traits, n.size = n.traits|stalled, uint16(min((p.Ack-n.ack)>>10, 255))
		m.watch(p, e, ref)
	} else {
		n.traits &^= stalled
	}
	age := ageOf(&e.Flow, p.Time)
	switch {
	case !fresh:
	case n.traits&waiting == 0 && p.Head[0]&0xb0 == 0x80 && p.Head[1]&0x80 != 0:
		n.traits &^= web | stalled // a WebSocket frame (RFC 6455), which need not be answered
	case n.traits&waiting == 0 || p.Web.IsRequest():
		m.observeRequest(p, e)
		n.ack, n.requestAge, n.traits = p.Ack, age, n.traits&^dripping
		if n.traits&unfinished != 0 {
			m.watch(p, e, ref)
		}
	case p.Payload > largestDrip && p.Web != packet.HeaderLine:
		n.requestAge, n.traits = age, n.traits&^dripping // an upload
	case age-n.requestAge >= shortestWait:
		n.traits |= dripping
		m.watch(p, e, ref)
	}
	if p.Flags&(packet.FIN|packet.RST) != 0 {
		if e.Flags[flow.Server]&packet.FIN == 0 && n.traits&waiting != 0 && age-n.requestAge < shortestWait {
			m.credit(e.Server, Requests, abandoned)
		}
		n.traits &^= waiting | requested
	}
}

// ageOf is a flow's age in milliseconds, modulo 49 days.
func ageOf(f *flow.Flow, now capture.Time) uint32 { return uint32(now.Sub(f.Start) / time.Millisecond) }

func (m *Monitor) observeRequest(p *packet.Packet, e *flow.Entry[note]) {
	n := &e.Note
	var marks mark
	if n.traits&requested == 0 {
		marks |= isNew
	}
	if n.traits&waiting != 0 {
		marks |= isRepeat
	}
	if head := string(p.Head[:]); head[:6] == "GET /?" || head[:7] == "POST /?" || head[:7] == "HEAD /?" {
		marks |= isQuery
	}
	// Text on port 80 that begins with no method is what LOIC sends in its TCP mode.
	noMethod := p.Head[0]-' ' < 95 && (p.Head[0]-'A' >= 26 || p.Head[1]-'A' >= 26)
	if p.Junk || noMethod && e.ServerPort == 80 && n.traits&served == 0 && e.Flags[flow.Client]&packet.SYN != 0 && p.Web == packet.NotWeb {
		marks |= isJunk
	}
	if p.Posing {
		marks |= isPosing
	}
	if e.Verified {
		marks |= isVerified
	}
	n.traits |= requested | waiting
	if p.Web == packet.Unfinished || p.Web == packet.HeaderLine {
		n.traits, marks = n.traits|unfinished, marks|isPartial
	}
	// A tool that writes its request line apart from the rest is a flood if it is quick, and slow if it holds on.
	// Passwords, however many, are the botnet detector's.
	if p.Web != packet.HeaderLine && p.Login != packet.Attempt && p.Login != packet.FormAttempt {
		m.receive(p, Requests, marks)
	}
}

func (m *Monitor) observeResponse(p *packet.Packet, e *flow.Entry[note]) {
	n := &e.Note
	switch {
	case p.Web == packet.Failed && n.traits&(unfinished|dripping) != 0 && ageOf(&e.Flow, p.Time)-n.requestAge >= shortestWait:
		// The server has tired of a slow request.
	case p.Web == packet.Failed:
		m.credit(e.Server, Requests, refused)
	case p.Web >= packet.Served || n.traits&waiting != 0:
		m.credit(e.Server, Requests, accepted)
	}
	n.answer()
}

// answer ends a request's wait.
func (n *note) answer() { n.traits = n.traits&^(waiting|unfinished|dripping) | served }
