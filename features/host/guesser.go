package host

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	mostGuesses  = 32
	leastGuesses = 10
	// Fewer will do where the passwords differ and come faster than anyone types, and it takes more where they went unheard.
	leastTyped, leastUnheard = 6, 28
	quickestTyping           = time.Second // for one password
	// Hidden passwords that come slowGuess apart are judged from leastTimed connections on.
	slowGuess, leastTimed = 5 * time.Second, 5
	// loginTimeout is how long a guess on an open connection waits for a login to succeed.
	loginTimeout = 4 * time.Second
)

// guess is a login that has not succeeded, as far as is known.
type guess struct {
	addr      packet.Addr
	time, due capture.Time // due is when it may be judged
	number    uint64
	dialogue  uint32
	ordinal   uint16 // within its dialogue, from 1
	length    uint16 // ms of its session, where the password cannot be read
	bytes     uint16 // of an opaque session
	port      uint16
	// user and password are fingerprints, and size is the attempt's modulo 256. Each is 0 if unknown.
	user, password, size              uint8
	refused, agreed, verified, judged bool
}

// guesser is a source's latest logins to one service.
type guesser struct {
	guesses []guess
	counts  fading
	due     capture.Time
	news    bool // since the last row
	// refusingForm is the latest server whose form has answered a login with 401.
	refusingForm packet.Addr
	// totals, servers and lastGuess are those of the present run of guesses.
	totals    Totals
	server    packet.Addr // the first
	servers   *Sketch     // nil while there is one
	lastGuess capture.Time
	conviction
}

func (g *guesser) reset() { *g = guesser{guesses: g.guesses[:0]} }

func (g *guesser) countServer(addr packet.Addr) {
	if addr == g.server {
		return
	}
	if g.servers == nil {
		g.servers = new(Sketch)
		g.servers.Add(g.server)
	}
	g.servers.Add(addr)
}

// sessionLength is in ms, up to a minute.
func sessionLength(p *packet.Packet, f *flow.Entry[note]) uint16 {
	return uint16(min(p.Time.Sub(f.Start), time.Minute).Milliseconds())
}

func loginKey(client packet.Addr, service packet.Service) key {
	return key{client, uint64(Logins) | uint64(service)<<8}
}

func (m *Monitor) findGuesser(client packet.Addr, service packet.Service) *entry[guesser] {
	return m.guessers.find(loginKey(client, service))
}

// guesserFor returns the entry that a new connection or guess belongs to. Its totals start again after a pause.
func (m *Monitor) guesserFor(d *dialogue, f *flow.Entry[note], p *packet.Packet) *entry[guesser] {
	e := m.guessers.obtain(loginKey(f.Client, d.service), p)
	g := &e.state
	idle := len(g.guesses) == 0 && g.totals.Acts == 0 && p.Time.Sub(g.totals.Start) > loginTimeout
	if g.totals.First == 0 || !g.convicted && (idle || p.Time.Sub(g.totals.End) > time.Hour) {
		g.totals = Totals{Addr: f.Client, Activity: Logins, Service: d.service}
	}
	g.totals.include(p)
	g.totals.Start = min(g.totals.Start, f.Start)
	return e
}

// countConnection counts the connections to a remote shell, some of which a busy server drops before any login.
func (m *Monitor) countConnection(d *dialogue, f *flow.Entry[note], p *packet.Packet) {
	if d.service == packet.SSH && p.Service == packet.SSH {
		m.guesserFor(d, f, p).state.totals.Connections++
		d.counted = true
	}
}

// guess books a dialogue's guess of some ordinal, unless it has been. It returns the guess if it is listed.
func (m *Monitor) guess(d *dialogue, f *flow.Entry[note], p *packet.Packet, ordinal uint32) *guess {
	if ordinal <= d.guesses {
		e := m.findGuesser(f.Client, d.service)
		if e == nil {
			return nil
		}
		e.state.totals.include(p)
		for i := len(e.state.guesses) - 1; i >= 0; i-- {
			if g := &e.state.guesses[i]; g.dialogue == d.id && g.ordinal == uint16(ordinal) {
				return g
			}
		}
		return nil
	}
	d.guesses = ordinal
	e := m.guesserFor(d, f, p)
	g := &e.state
	if g.convicted && p.Time.Sub(g.lastGuess) > g.hold {
		g.conviction, g.totals = conviction{}, Totals{}
		m.guesserFor(d, f, p)
	}
	if g.totals.Acts == 0 {
		g.server, g.servers = f.Server, nil
	}
	g.countServer(f.Server)
	g.totals.Acts++
	if !d.counted {
		g.totals.Connections++
	}
	g.counts.add(p.Time, 1, 0)
	d.counted, g.lastGuess, g.news = true, p.Time, true
	m.guessers.touch(e)
	// A fast guesser fills the list at once; it then stands as a sample until it has been judged.
	if len(g.guesses) == mostGuesses {
		if !g.guesses[0].judged && p.Time.Sub(g.guesses[0].time) < loginTimeout+sourceStep {
			return nil
		}
		g.guesses = slices.Delete(g.guesses, 0, 1)
	}
	g.guesses = append(g.guesses, guess{
		addr: f.Server, port: f.ServerPort, time: p.Time, due: p.Time.Add(loginTimeout), number: p.Number,
		dialogue: d.id, ordinal: uint16(ordinal), verified: f.Verified,
	})
	if d.ended {
		g.guesses[len(g.guesses)-1].due = p.Time.Add(answerTimeout)
	}
	e.weight = max(e.weight, uint32(len(g.guesses)))
	return &g.guesses[len(g.guesses)-1]
}

// refuse books the refusal of a guess, which is nil if it is not listed.
func (m *Monitor) refuse(d *dialogue, f *flow.Entry[note], g *guess) {
	d.settled = d.guesses
	if g != nil {
		g.refused = true
	}
	if e := m.findGuesser(f.Client, d.service); e != nil {
		t := &e.state.totals
		t.Refused++
		// These say so when they accept a login. In the others it is one reply among many, known only by the attempt before it.
		t.Legible = t.Legible || slices.Contains([]packet.Service{packet.SSH, packet.FTP, packet.SMTP, packet.MQTT}, d.service)
		m.guessers.touch(e)
	}
}

func (m *Monitor) formRefuses(f *flow.Entry[note]) bool {
	e := m.findGuesser(f.Client, packet.HTTP)
	return e != nil && e.state.refusingForm == f.Server
}

// learnFormRefuses takes a form's 401, which shows that the logins that it served before had succeeded.
func (m *Monitor) learnFormRefuses(f *flow.Entry[note], p *packet.Packet) {
	e := m.findGuesser(f.Client, packet.HTTP)
	if e == nil || e.state.convicted && e.state.totals.Refused < e.state.totals.Acts/2 { // a lockout, after many alike answers
		return
	}
	g := &e.state
	before := len(g.guesses)
	g.refusingForm, g.guesses = f.Server, slices.DeleteFunc(g.guesses, func(s guess) bool { return s.agreed && s.addr == f.Server })
	g.totals.Acts -= before - len(g.guesses)
	g.counts.add(p.Time, 0, float32(before-len(g.guesses)))
}

// endGuesses lets the guesses of a connection that has closed be judged.
func (m *Monitor) endGuesses(d *dialogue, f *flow.Entry[note], p *packet.Packet) {
	e := m.findGuesser(f.Client, d.service)
	if e == nil || d.guesses == 0 {
		return
	}
	e.state.totals.include(p)
	for i := range e.state.guesses {
		if g := &e.state.guesses[i]; g.dialogue == d.id {
			g.due = min(g.due, p.Time.Add(answerTimeout))
		}
	}
}

// certainty says how a login is known to have succeeded.
type certainty bool

const (
	proven   certainty = true  // the server said so
	presumed certainty = false // the session went on
)

// admit books a login that succeeded, which is then no guess. Nor are the keys that an SSH client offered before it.
func (m *Monitor) admit(d *dialogue, f *flow.Entry[note], p *packet.Packet, how certainty) {
	if d.service != packet.HTTP {
		f.Note.login, d.ended = loggedIn, true
	}
	login := targetDigest(f.Client, f.Server, f.ServerPort)
	e := m.findGuesser(f.Client, d.service)
	if e == nil {
		m.loggedIn.add(login)
		return
	}
	g, t := &e.state, &e.state.totals
	struck := min(d.guesses-d.settled, 1) // the attempt, if it was heard
	keys := d.service == packet.SSH && (d.guesses < leastGuesses && !g.convicted || d.ssh.replies == 1)
	if keys {
		struck = d.guesses
		t.Refused -= min(int(d.settled), t.Refused)
	}
	d.guesses = max(d.guesses, d.answers)
	d.settled = d.guesses
	g.guesses = slices.DeleteFunc(g.guesses, func(s guess) bool {
		return s.dialogue == d.id && (keys || !s.refused && s.ordinal == uint16(d.guesses))
	})
	t.Acts -= min(int(struck), t.Acts)
	g.counts.add(p.Time, 1-float32(struck), 1)
	if t.Acts < leastBeforeBreakIn && !g.convicted {
		m.loggedIn.add(login)
		return
	}
	t.include(p)
	m.guessers.touch(e)
	if how == presumed || m.loggedIn.has(login) {
		t.Doubtful++
		return
	}
	t.Accepted++
	if t.Accepted == 1 {
		t.Entered, t.EnteredAfter = f.Server, t.Acts
	}
}

// leastBeforeBreakIn is more wrong passwords than a person types before the right one.
const leastBeforeBreakIn = 4

// excuseChallenge takes a page that was served to a client whose requests cannot be read. The 401s before it, of which
// NTLM takes two, only asked for its password.
func (m *Monitor) excuseChallenge(f *flow.Entry[note], p *packet.Packet) {
	e := m.findGuesser(f.Client, packet.HTTP)
	for tries := 0; e != nil && tries < 2; tries++ {
		g := &e.state
		at := slices.IndexFunc(g.guesses, func(s guess) bool { return s.addr == f.Server && s.refused && s.size == 0 })
		if at < 0 {
			return
		}
		g.guesses = slices.Delete(g.guesses, at, at+1)
		g.totals.Acts, g.totals.Refused = max(g.totals.Acts-1, 0), max(g.totals.Refused-1, 0)
		g.counts.add(p.Time, 0, 1)
	}
}
