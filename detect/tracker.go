package detect

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/capture"
)

// MaxOpen is how many incidents can be open at once. Verdicts on further subjects are only counted.
const MaxOpen = 1024

// Clock translates the time of the analysis, which never steps back.
type Clock interface {
	// Stamp gives the time as the input stamped it.
	Stamp(capture.Time) capture.Time
	// Position gives its place on the timeline.
	Position(capture.Time) time.Duration
}

// Tracker joins verdicts into incidents.
type Tracker struct {
	// Refused counts the verdicts that came while MaxOpen incidents were open.
	Refused uint64
	clock   Clock
	report  func(Incident)
	nextID  int64
	open    []*tracked // by ID
	index   map[subject]*tracked
}

type subject struct{ detector, name string }

type tracked struct {
	Incident
	subject    subject
	start, end capture.Time
	detected   capture.Time
	expires    capture.Time
	opinions   []opinion
	changed    bool
}

// opinion is what one method has said for one kind.
type opinion struct {
	Verdict         // the latest that was about as sure as any
	weight, highest float64
}

// NewTracker returns a tracker that reports an incident when it opens, changes and closes.
func NewTracker(firstID int64, clock Clock, report func(Incident)) *Tracker {
	return &Tracker{clock: clock, report: report, nextID: firstID, index: map[subject]*tracked{}}
}

// Update takes the verdicts of a window.
func (t *Tracker) Update(window Window, verdicts []Verdict) {
	if len(verdicts) == 0 && t.Idle() {
		return
	}
	for i := range verdicts {
		if incident := t.incidentFor(&verdicts[i], window); incident != nil {
			incident.add(&verdicts[i], window)
		}
	}
	t.open = slices.DeleteFunc(t.open, func(incident *tracked) bool {
		if incident.changed {
			incident.summarise(t.clock)
		}
		incident.Open = !window.Last && (incident.changed || window.End < incident.expires)
		if incident.changed || !incident.Open {
			t.report(incident.Incident)
		}
		incident.changed = false
		if !incident.Open {
			delete(t.index, incident.subject)
		}
		return !incident.Open
	})
}

// Open appends the open incidents to dst.
func (t *Tracker) Open(dst []Incident) []Incident {
	for _, incident := range t.open {
		dst = append(dst, incident.Incident)
	}
	return dst
}

// Idle reports whether no incident is open.
func (t *Tracker) Idle() bool { return len(t.open) == 0 }

// Alarmed reports whether a detector has an open incident.
func (t *Tracker) Alarmed(detector string) bool {
	return slices.ContainsFunc(t.open, func(incident *tracked) bool { return incident.Detector == detector })
}

func (t *Tracker) incidentFor(verdict *Verdict, window Window) *tracked {
	key := subject{verdict.Detector, verdict.Subject}
	if incident, ok := t.index[key]; ok {
		return incident
	}
	if len(t.open) == MaxOpen {
		t.Refused++
		return nil
	}
	incident := &tracked{subject: key, start: window.End, detected: window.End}
	incident.ID, incident.Detector = t.nextID, verdict.Detector
	incident.Position.Detected = t.clock.Position(window.End)
	t.nextID++
	t.open, t.index[key] = append(t.open, incident), incident
	return incident
}

func (t *tracked) add(verdict *Verdict, window Window) {
	end := window.End
	if verdict.End != 0 {
		end = min(verdict.End, end)
	}
	t.changed, t.start, t.end = true, min(t.start, verdict.Start, end), max(t.end, end)
	t.expires = max(t.expires, window.End.Add(verdict.Hold))
	t.Score = max(t.Score, verdict.Score)
	if verdict.Sensor != "" && !slices.Contains(t.Sensors, verdict.Sensor) {
		t.Sensors = append(slices.Clip(t.Sensors), verdict.Sensor)
	}
	if first := verdict.Records.First; first != 0 && (t.Records.First == 0 || first < t.Records.First) {
		t.Records.First = first
	}
	t.Records.Last = max(t.Records.Last, verdict.Records.Last)

	at := slices.IndexFunc(t.opinions, func(o opinion) bool { return o.Method == verdict.Method && o.Kind == verdict.Kind })
	if at < 0 {
		at, t.opinions = len(t.opinions), append(t.opinions, opinion{})
	}
	o := &t.opinions[at]
	o.weight, o.highest = o.weight+verdict.Score, max(o.highest, verdict.Score)
	// The doubtful tail of an attack must not replace the evidence of its height.
	if verdict.Score >= o.highest-0.05 {
		o.Verdict = *verdict
		o.Sources, o.Evidence = append([]string{}, verdict.Sources...), slices.DeleteFunc(slices.Clone(verdict.Evidence), unmeasured)
	}
}

// unmeasured evidence says nothing, and JSON could not carry it.
func unmeasured(e Evidence) bool {
	sum := e.Value + e.Baseline
	return math.IsNaN(sum) || math.IsInf(sum, 0)
}

// summarise lets the weightiest opinion name the incident, and each method give its reason.
func (t *tracked) summarise(clock Clock) {
	slices.SortStableFunc(t.opinions, func(a, b opinion) int {
		if a.Corroborating == b.Corroborating {
			return cmp.Compare(b.weight, a.weight)
		}
		if a.Corroborating {
			return 1
		}
		return -1
	})
	lead := &t.opinions[0]
	t.Kind, t.Victim, t.Sources, t.Spoofed, t.Scope = lead.Kind, lead.Victim, lead.Sources, lead.Spoofed, lead.Scope
	t.Outcome = lead.Outcome
	var reasons []string
	t.Methods, t.Evidence = nil, []Evidence{}
	for i := range t.opinions {
		if o := &t.opinions[i]; !slices.Contains(t.Methods, o.Method) {
			t.Methods, t.Evidence, reasons = append(t.Methods, o.Method), append(t.Evidence, o.Evidence...), append(reasons, o.Reason)
		}
	}
	t.Reason = strings.Join(reasons, " ")
	// All three are read off the clock as it stood at the start, so that a step of it cannot reorder them.
	t.Start = clock.Stamp(t.start)
	t.Detected, t.End = t.Start.Add(t.detected.Sub(t.start)), t.Start.Add(t.end.Sub(t.start))
	t.Sequels = slices.Clone(lead.Sequels)
	for i := range t.Sequels {
		t.Sequels[i].At = t.Start.Add(t.Sequels[i].At.Sub(t.start))
	}
	t.Position.Start, t.Position.End = clock.Position(t.start), clock.Position(t.end)
}
