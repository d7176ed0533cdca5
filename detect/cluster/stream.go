package cluster

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
)

// unbroken lists the runs of disturbed signals that outlast traffic; any one will do. The longest 802.11
// transmission and a microwave oven's burst take 10 ms, and the fewer the readings, the likelier that each
// met a different burst by chance.
var unbroken = [...]struct {
	signals float32
	span    time.Duration
}{{100, 20 * time.Millisecond}, {25, 250 * time.Millisecond}, {8, 2 * time.Second}}

const (
	// fewestBare is the shortest run of bare RSSI, where nothing else tells a jammer from a busy neighbour.
	fewestBare = 20
	// An episode is worth clustering once it has held for leastHeld, in one run or over leastRuns of them.
	leastHeld = 1500 * time.Millisecond
	leastRuns = 3
	// An episode ends after a pause of this length and this many signals.
	pause        = 3 * time.Second
	pauseSignals = 4
	// longestGap is the silence that breaks a run.
	longestGap = time.Minute
)

// stream is the signals of one node of a trace, or of one sensor's frames, on one channel.
type stream struct {
	origin
	floor floor
	// hasSNIR says that the floor is one of noise, not of RSSI.
	hasSNIR bool
	// delivery and fade are running means: of frames that got through, and of the lift of a link's RSSI.
	delivery, fade float32
	last           capture.Time
	interval       time.Duration

	run     run
	episode episode
	sight   sight
}

// run is disturbed signals without a clear one between.
type run struct {
	start   capture.Time
	first   uint64 // record number
	signals int
	counted bool // in the episode
}

// episode is lasting runs that follow each other closely. It only decides when to cluster.
type episode struct {
	start, end capture.Time
	records    detect.Span
	held       time.Duration
	runs       int
	// lasting counts the signals with a full hold, severe those of them that could stop traffic, and since those
	// heard after the last of these.
	lasting, severe, since int
	// confirmed says that the clustering has found it jammed.
	confirmed bool
}

// ripe reports whether the episode has gone on for long enough, and harshly enough, to be a jam.
func (e *episode) ripe() bool {
	return 5*e.severe >= 3*e.lasting && (e.held >= leastHeld || e.runs >= leastRuns && e.end.Sub(e.start) >= leastHeld)
}

// extend adds a signal to the run, or ends the run, and returns the run's hold.
func (s *stream) extend(at capture.Time, number uint64, p *Profile) (hold float32) {
	if s.interval = at.Sub(s.last); s.interval > longestGap {
		s.run.signals, s.episode, s.interval = 0, episode{}, 0
	}
	s.last = at
	if e := &s.episode; e.severe > 0 {
		if e.since++; e.since > pauseSignals && at.Sub(e.end) > pause {
			*e = episode{}
		}
	}
	if !p.disturbed() {
		s.run.signals = 0
		return 0
	}
	if s.run.signals == 0 {
		s.run = run{start: at, first: number}
	}
	s.run.signals++
	signals, span := float32(s.run.signals), float32(at.Sub(s.run.start))
	for _, enough := range unbroken {
		hold = max(hold, min(signals/enough.signals, span/float32(enough.span), 1))
	}
	if !known(p.SNIR) && !known(p.Delivery) {
		hold = min(hold, signals/fewestBare)
	}
	return hold
}

// count adds a signal with a full hold to the episode, and reports whether it was severe.
func (s *stream) count(at capture.Time, number uint64, p *Profile) bool {
	e := &s.episode
	if !p.severe() {
		e.lasting += min(e.severe, 1)
		return false
	}
	if e.severe == 0 {
		// What went before in the run may have been mild for long, so it counts for no more than a full hold.
		e.start, e.records.First = max(s.run.start, at.Add(-max(unbroken[2].span, fewestBare*s.interval))), s.run.first
		e.end, s.run.counted = e.start, false
	}
	if s.run.counted {
		e.held += at.Sub(e.end)
	} else {
		e.held += at.Sub(max(s.run.start, e.end))
		e.runs++
	}
	s.run.counted, e.end, e.records.Last = true, at, number
	e.lasting, e.severe, e.since = e.lasting+1, e.severe+1, 0
	return true
}
