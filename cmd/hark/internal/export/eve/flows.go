// Package eve writes incidents and flows as the alert and flow records of Suricata's EVE JSON.
package eve

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/cmd/hark/internal/export/disguise"
	"github.com/hark/hark/cmd/hark/internal/export/evidence"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	// hold is how long after its end a flow waits to learn whether it was part of an attack. Past maxHeld
	// flows, the oldest is written early.
	hold    = 30 * time.Second
	maxHeld = 1 << 15
	// remember outlasts the longest wait of a flow in the flow table and here.
	remember   = 6 * time.Minute
	maxAttacks = 2 * detect.MaxOpen
	// slack allows for the windows in which an attack began and ended.
	slack = time.Second
)

// FlowLog writes flow records: those of attacks in the clear, and the others disguised. It belongs to the
// analysis goroutine, and leaves write errors to its writer.
type FlowLog struct {
	out      io.Writer
	disguise disguise.Func
	attacks  []attack // the oldest first
	held     []heldFlow
	first    int     // of held that is still to be written
	behind   *behind // or nil
	// Only write uses these.
	line  []byte
	clock clock
}

type attack struct {
	evidence.Attack
	id       int64
	from, to capture.Time // as stamped
	// forget is set when the incident has closed.
	closed bool
	forget capture.Time
}

type heldFlow struct {
	flow.Flow // with its times as stamped
	due       capture.Time
}

// NewFlowLog writes each record to out in one call.
func NewFlowLog(out io.Writer, hide disguise.Func) *FlowLog {
	return &FlowLog{out: out, disguise: hide}
}

// Attach hooks the log into an engine's callbacks, after those already there. Stamp is Engine.Stamp.
func (l *FlowLog) Attach(config *engine.Config, stamp func(capture.Time) capture.Time) {
	config.Net.OnFlow = func(f *flow.Flow) { l.add(f, stamp) }
	config.Also(engine.Config{
		OnIncident: func(incident detect.Incident) { l.learn(&incident) },
		OnWindow:   func(window detect.Window, _ *engine.Summary) { l.advance(window) },
	})
}

func (l *FlowLog) learn(incident *detect.Incident) {
	traffic, overIP := evidence.AttackOf(incident)
	if !overIP {
		return
	}
	next := attack{Attack: traffic, id: incident.ID, from: incident.Start.Add(-slack), to: incident.End.Add(slack), closed: !incident.Open}
	if at := slices.IndexFunc(l.attacks, func(a attack) bool { return a.id == incident.ID }); at >= 0 {
		l.attacks[at] = next
		return
	}
	l.attacks = append(l.attacks[max(len(l.attacks)+1-maxAttacks, 0):], next)
}

func (l *FlowLog) add(f *flow.Flow, stamp func(capture.Time) capture.Time) {
	if f.Proto == packet.ARP {
		return
	}
	held := heldFlow{*f, f.End.Add(hold)}
	held.Start, held.End = stamp(f.Start), stamp(f.End)
	if l.inAttack(&held.Flow) {
		l.emit(&held.Flow, true)
		return
	}
	if len(l.held)-l.first >= maxHeld {
		l.release()
	}
	if l.first > len(l.held)/4 {
		l.held, l.first = slices.Delete(l.held, 0, l.first), 0
	}
	l.held = append(l.held, held)
}

func (l *FlowLog) release() {
	f := &l.held[l.first].Flow
	l.emit(f, l.inAttack(f))
	l.first++
}

func (l *FlowLog) emit(f *flow.Flow, attack bool) {
	if l.behind != nil {
		l.behind.add(f, attack)
	} else {
		l.write(f, attack)
	}
}

func (l *FlowLog) advance(window detect.Window) {
	for l.first < len(l.held) && (window.Last || l.held[l.first].due <= window.End) {
		l.release()
	}
	if l.behind != nil {
		l.behind.handOver()
	}
	for i := range l.attacks {
		if a := &l.attacks[i]; a.closed && a.forget == 0 {
			a.forget = window.End.Add(remember)
		}
	}
	l.attacks = slices.DeleteFunc(l.attacks, func(a attack) bool { return a.closed && a.forget < window.Start })
}

// inAttack errs towards privacy: the victim's own clients, who complete their exchanges, stay disguised.
func (l *FlowLog) inAttack(f *flow.Flow) bool {
	if len(l.attacks) == 0 {
		return false
	}
	ways := [2]packet.Packet{
		flow.Client: {Src: f.Client, Dst: f.Server, SrcPort: f.ClientPort, DstPort: f.ServerPort, Proto: f.Proto},
		flow.Server: {Src: f.Server, Dst: f.Client, SrcPort: f.ServerPort, DstPort: f.ClientPort, Proto: f.Proto},
	}
	for i := range l.attacks {
		a := &l.attacks[i]
		if f.End < a.from || f.Start > a.to {
			continue
		}
		for side := range ways {
			if p := &ways[side]; f.Packets[side] > 0 && a.Fits(p) && (!f.Established || a.Names(p.Src) && a.Aimed()) {
				return true
			}
		}
	}
	return false
}

// reasons are Suricata's words for why a flow was logged.
var reasons = [...]string{flow.Active: "unknown", flow.Timeout: "timeout", flow.Ended: "timeout", flow.Evicted: "forced", flow.Flushed: "shutdown"}

func (l *FlowLog) write(f *flow.Flow, attack bool) {
	t := tuple{f.Client.IP(), f.Server.IP(), f.ClientPort, f.ServerPort, f.Proto}
	if !attack {
		t.src, t.dst = l.disguise.IP(t.src), l.disguise.IP(t.dst)
	}
	out := appendWord(l.clock.append(append(l.line[:0], '{'), "timestamp", f.End), "event_type", "flow")
	out = append(appendKey(t.append(out), "flow"), '{')
	out = appendNumber(appendNumber(out, "pkts_toserver", f.Packets[flow.Client]), "pkts_toclient", f.Packets[flow.Server])
	out = appendNumber(appendNumber(out, "bytes_toserver", f.Bytes[flow.Client]), "bytes_toclient", f.Bytes[flow.Server])
	out = l.clock.append(l.clock.append(out, "start", f.Start), "end", f.End)
	out = appendNumber(out, "age", uint64(max(f.End.UTC().Unix()-f.Start.UTC().Unix(), 0))) // as Suricata counts it
	out = appendWord(appendWord(out, "state", f.State()), "reason", reasons[f.Reason])
	l.line = append(strconv.AppendBool(appendKey(out, "alerted"), attack), '}', '}', '\n')
	_, _ = l.out.Write(l.line)
}
