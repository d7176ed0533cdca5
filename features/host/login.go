package host

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	// maxDialogues is how many connections are followed through their logins. A new one replaces the oldest.
	maxDialogues = 1 << 13
	// openingBytes is how far into a connection its content may name its service.
	openingBytes = 8 << 10
	// longSession is more bytes than a key exchange and a few passwords take.
	longSession = 20_000
)

// loginState is what a flow's note says of its login: one of these, or from firstDialogue on its place in Monitor.dialogues.
type loginState uint16

const (
	noLogin   loginState = iota
	anonymous            // its last web request held no password, so a 401 is only a challenge
	loggedIn
	firstDialogue
)

// dialogue follows one connection through its logins. Either end may go unheard, or be stamped a little early, so
// attempts and answers are counted apart, and each stands for a guess whether or not the other is heard.
type dialogue struct {
	ref   flow.Ref
	id    uint32 // counts dialogues, from 1
	last  capture.Time
	next  [2]uint32 // each side's next sequence number
	heard [2]bool   // until then, next is only what the other side has acknowledged

	attempts, answers     uint32
	guesses, settled      uint32 // booked, and of those refused or accepted
	bytes, clientMessages uint32
	// The answer to an attempt starts at the sequence number that the attempt acknowledged.
	attemptAck, replySeq uint32
	attempt, reply       packet.Login // each while it waits for the other

	ssh            sshState
	service        packet.Service
	user, password uint8 // fingerprints
	named          bool  // its content showed the service
	spelling       bool  // the password comes in the client's next messages
	anonymous      bool  // as the loginState
	challenged     bool  // the request before the last was anonymous
	counted, ended bool
}

// observeLogin takes a segment of an established TCP connection.
func (m *Monitor) observeLogin(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	n := &e.Note
	if n.login < firstDialogue {
		silent := p.Service <= packet.TLS && p.Login == packet.NoLogin && n.traits&shell == 0
		if silent || n.login == loggedIn || p.Payload == 0 || !m.beginDialogue(p, e, step) {
			return
		}
	}
	d := &m.dialogues[n.login-firstDialogue]
	if d.ref != step.Ref {
		n.login = loggedIn
		return
	}
	d.last = p.Time
	from, other := step.From, step.From.Other()
	// Where one end goes unheard, the other's acknowledgements give the sizes of its messages.
	if size := int32(p.Ack - d.next[other]); size > 1 && e.Packets[other] == 0 && p.Flags&packet.ACK != 0 && (d.service == packet.SSH || d.opaque()) {
		unheard := packet.Packet{Time: p.Time, Number: p.Number, Seq: d.next[other], Ack: p.Seq, Payload: uint32(size)}
		m.readMessage(d, e, other, &unheard)
	}
	if p.Payload > 0 && (!d.heard[from] || int32(p.Seq+p.Payload-d.next[from]) > 0) && n.login != loggedIn {
		m.readMessage(d, e, from, p)
	}
	if p.Flags&(packet.FIN|packet.RST) != 0 && !d.ended {
		d.ended = true
		m.endGuesses(d, e, p)
	}
}

// beginDialogue starts to follow a connection, if the segment shows that it has a login.
func (m *Monitor) beginDialogue(p *packet.Packet, e *flow.Entry[note], step *flow.Step) bool {
	n, service := &e.Note, p.Service
	opening := e.Bytes[flow.Client]+e.Bytes[flow.Server] < openingBytes
	switch {
	case service == packet.HTTP:
		if !m.beginsWebLogin(p, e) {
			return false
		}
	case p.Login == packet.FormAttempt:
		service = packet.HTTP
	case service == packet.Telnet && n.traits&web != 0: // a page's words
		return false
	case service > packet.TLS && (opening || p.Login == packet.Attempt || p.Login == packet.Refused):
	case n.traits&web != 0:
		return false
	case p.Login == packet.PasswordPrompt && opening:
		service = packet.Telnet
	case n.traits&shell != 0, p.Login == packet.UserName, p.Login == packet.Attempt:
		service = usualService(e.ServerPort, p)
	default:
		return false
	}
	if service == packet.HTTP && n.traits&web == 0 && p.Service != packet.HTTP {
		return false
	}
	at := int(m.dialoguesBegun % maxDialogues)
	m.dialoguesBegun++
	if at == len(m.dialogues) {
		m.dialogues = append(m.dialogues, dialogue{})
	}
	d := &m.dialogues[at]
	if d.id != 0 && !d.ended && p.Time.Sub(d.last) < loginTimeout {
		m.guessers.evicted++
	}
	*d = dialogue{ref: step.Ref, id: uint32(m.dialoguesBegun), service: service, named: p.Service == service, anonymous: n.login == anonymous}
	d.next[step.From], d.next[step.From.Other()] = p.Seq, p.Ack
	n.login = firstDialogue + loginState(at)
	m.countConnection(d, e, p)
	return true
}

// beginsWebLogin takes a request or a response on a connection that has had no login so far.
func (m *Monitor) beginsWebLogin(p *packet.Packet, e *flow.Entry[note]) bool {
	n := &e.Note
	switch {
	case p.Login == packet.Attempt, p.Login == packet.FormAttempt:
		return true
	case p.Login == packet.CutRequest:
		n.login = noLogin
	case p.Web.IsRequest():
		n.login = anonymous
	case n.login == anonymous:
	case p.Login == packet.Agreed && e.Packets[flow.Client] == 0: // its request may yet be heard
		return m.findGuesser(e.Client, packet.HTTP) != nil
	case p.Login == packet.Agreed:
		m.excuseChallenge(e, p)
	default:
		return p.Web == packet.Unauthorized
	}
	return false
}

// readMessage takes what one side has newly sent.
func (m *Monitor) readMessage(d *dialogue, e *flow.Entry[note], from flow.Side, p *packet.Packet) {
	d.next[from], d.heard[from] = p.Seq+p.Payload, true
	d.bytes += p.Payload
	if from == flow.Client {
		d.clientMessages++
	}
	if p.Service > packet.TLS && !d.named && d.guesses == 0 {
		d.service, d.named = p.Service, true
	}
	switch {
	case d.service == packet.SSH:
		m.readSSH(d, e, from, p)
	case from == flow.Client:
		m.readClient(d, e, p)
	default:
		m.readServer(d, e, p)
	}
	if d.opaque() && e.Note.login != loggedIn {
		m.followSession(d, e, p)
	}
}

// opaque reports whether a connection's login cannot be followed, so that all there is to judge is its size and length.
func (d *dialogue) opaque() bool {
	switch d.service {
	case packet.SSH:
		return d.ssh.accept == 0
	case packet.Telnet, packet.RDP, packet.VNC:
		return d.attempts+d.answers == 0
	case packet.SMB:
		return !d.named
	}
	return false
}

// followSession counts an opaque session as one guess, from when the client has said more than a health check does
// until the session outgrows a login.
func (m *Monitor) followSession(d *dialogue, e *flow.Entry[note], p *packet.Packet) {
	least := uint32(2)
	switch {
	case d.service == packet.SSH && d.named:
		least = 8 // a fetch of the host's key takes fewer
	case d.service == packet.VNC && d.named:
		least = 3
	}
	switch {
	case d.bytes > longSession:
		m.admit(d, e, p, presumed)
	case d.clientMessages >= least:
		if g := m.guess(d, e, p, 1); g != nil {
			g.bytes, g.length = uint16(d.bytes), sessionLength(p, e)
		}
	}
}

func (m *Monitor) readClient(d *dialogue, e *flow.Entry[note], p *packet.Packet) {
	const vncResponse = 16 // bytes
	login := p.Login
	switch {
	case d.service == packet.VNC && d.named && p.Payload == vncResponse && d.bytes < 100:
		login = packet.Attempt
	case d.service == packet.Telnet:
		login = packet.NoLogin // whatever is typed
	case p.Web.IsRequest():
		d.anonymous, d.challenged = login == packet.NoLogin, d.anonymous
	}
	switch {
	case d.service == packet.HTTP && login != packet.FormAttempt && p.Service != packet.HTTP:
	case login == packet.UserName:
		d.user = p.User
	case login == packet.Attempt, login == packet.FormAttempt:
		d.password, d.anonymous = p.Password, false
		d.spelling = p.Password == 0 && (d.service == packet.SMTP || d.service == packet.POP3 || d.service == packet.IMAP)
		if p.User != 0 {
			d.user = p.User
		}
		m.attempt(d, e, p, login)
	case login == packet.SessionCommand && d.attempt != packet.NoLogin:
		m.admit(d, e, p, presumed)
	case d.spelling && p.Head[0] != 0 && p.Head[0] != telnetCommand:
		d.password = mix(d.password, p)
		d.attemptAck = p.Ack
		if g := m.guess(d, e, p, d.attempts); g != nil {
			g.password = d.password
		}
	case d.service == packet.Telnet && p.Head[0] != telnetCommand:
		d.user = mix(d.user, p)
	case d.attempt != packet.NoLogin && d.service == packet.MySQL: // the server has asked for another proof
		d.attemptAck = p.Ack
	}
}

const telnetCommand = 0xff

// mix adds a message to the fingerprint of a name or a password that comes in several.
func mix(fingerprint uint8, p *packet.Packet) uint8 {
	text := [3 + len(p.Head)]byte{fingerprint, uint8(p.Payload), p.User}
	copy(text[3:], p.Head[:])
	return packet.Fingerprint(text[:])
}

func (m *Monitor) attempt(d *dialogue, e *flow.Entry[note], p *packet.Packet, login packet.Login) {
	d.attempts++
	d.attempt, d.attemptAck = login, p.Ack
	// A web client proves its password anew with each request, so a proof counts only once it is refused.
	if d.service != packet.HTTP || d.password != 0 || login == packet.FormAttempt {
		if g := m.guess(d, e, p, d.attempts); g != nil {
			g.user, g.password, g.size = d.user, d.password, uint8(p.Payload)
		}
	}
	if source := m.findGuesser(e.Client, d.service); source != nil {
		source.state.totals.Legible = true
	}
	if d.reply != packet.NoLogin && d.replySeq == p.Ack {
		m.answer(d, e, p, d.reply == packet.Agreed)
	}
}

func (m *Monitor) readServer(d *dialogue, e *flow.Entry[note], p *packet.Packet) {
	// A terminal prints much before its answer, and an IMAP server may.
	answers := d.attempt != packet.NoLogin && (p.Seq == d.attemptAck || d.service == packet.Telnet || d.service == packet.IMAP)
	switch {
	case d.service == packet.HTTP && p.Service != packet.HTTP: // a page's words
	case p.Login == packet.PasswordPrompt && d.service == packet.Telnet:
		if answers {
			m.answer(d, e, p, false)
		}
		d.password, d.spelling = 0, true
		m.attempt(d, e, p, packet.Attempt)
		d.user = 0
	case p.Login == packet.Refused:
		m.answer(d, e, p, false)
	case p.Login == packet.Accepted:
		m.answer(d, e, p, true)
	case p.Login != packet.Declined && p.Login != packet.Agreed:
	case answers:
		m.answer(d, e, p, p.Login == packet.Agreed)
	case d.challenged && int32(p.Seq-d.attemptAck) < 0: // the challenge, stamped late
	case p.Web == packet.Unauthorized && !d.anonymous:
		m.answer(d, e, p, false)
	case d.service == packet.HTTP && p.Login == packet.Agreed && !d.anonymous:
		m.excuseChallenge(e, p)
		fallthrough
	case d.service != packet.Telnet:
		d.reply, d.replySeq = p.Login, p.Seq
	}
}

// answer books the server's answer to a login.
func (m *Monitor) answer(d *dialogue, e *flow.Entry[note], p *packet.Packet, agreed bool) {
	form := d.attempt == packet.FormAttempt
	d.answers++
	d.attempt, d.reply, d.spelling = packet.NoLogin, packet.NoLogin, false
	// A form that has never said 401 may say 200 to any password.
	if agreed && (!form || m.formRefuses(e)) {
		m.admit(d, e, p, proven)
		return
	}
	g := m.guess(d, e, p, max(d.answers, d.guesses))
	if g != nil {
		g.due, g.agreed = p.Time.Add(answerTimeout), agreed
	}
	if !agreed {
		m.refuse(d, e, g)
	}
	if form && p.Web == packet.Unauthorized {
		m.learnFormRefuses(e, p)
	}
}
