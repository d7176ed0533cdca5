package radio

import (
	"math"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

const (
	// fadedBy is the fall in dB that explains a link's or an access point's trouble.
	fadedBy = 3.5
	// absentAfter is how long a station may fail to answer before it counts as gone or asleep.
	absentAfter = 600 * time.Millisecond
	// settleFor is how long a sensor must stay on a channel before a hop is forgotten.
	settleFor = 3 * time.Second
	// busyLink is the least attempts in a span from which a link's retries are believed.
	busyLink = 4
)

var (
	noisePrior   = prior{-88, 10}
	damagedPrior = prior{0.3, 20}
)

// survey adds up the links and access points of a channel.
type survey struct {
	row *Row
	at  int // the slot just closed
	now capture.Time

	attempts, retries, delivered float32 // of all links
	heard, due, prompt           float32 // beacons of all access points

	retry, answers, rate           mean
	beacons, late, delay           mean
	busyLinks, excused, dependable int
	fades                          [2]float32 // the largest
	gone, blocked                  makes
	blockedFrom, blockedTo         capture.Time

	// The slot just closed: failures beyond the usual, and tries.
	linkHarm, linkTries, beaconHarm, beaconTries float32
}

// makes tells whether a set of access points holds more than one box, which may beacon under many similar addresses.
type makes struct {
	first   packet.MAC
	several bool
}

func (m *makes) add(address packet.MAC) {
	if m.first == 0 {
		m.first = address
	}
	unlike := 0
	for differ := m.first ^ address; differ != 0; differ >>= 8 {
		if differ&0xff != 0 {
			unlike++
		}
	}
	m.several = m.several || unlike >= 4
}

func (c *channel) measure(row *Row, at int, now capture.Time, attended bool) {
	row.Channel, row.End, row.LastRecord, row.StraySender = c.id, now, c.lastRecord, c.straySender
	s := survey{row: row, at: at, now: now}
	for _, l := range c.activeLinks {
		s.addLink(l)
	}
	for _, station := range c.activeStations {
		s.addStation(station)
	}
	s.conclude()
	c.measureUse(&s)
	// Frames that still come show that the sensor listens, though they may be too damaged to read.
	listened := attended || now.Sub(c.heard) < absentAfter
	silence := s.gone.several && row.GoneAPs == s.dependable
	row.Silenced, row.Hushed = s.blocked.several || silence && listened, silence && !listened
	c.measurePersistence(&s)
	row.Sight = c.sight(&s, listened)
	c.row = *row
}

func (s *survey) addLink(l *link) {
	attempts, retries := float32(l.span[linkAttempts]), float32(l.span[linkRetries])
	s.attempts, s.retries, s.delivered = s.attempts+attempts, s.retries+retries, s.delivered+l.delivered()
	if attempts < busyLink {
		return
	}
	s.busyLinks++
	usual := l.usualRetries()
	rise := retries/attempts - usual
	// Worse by a clear margin, and by two and a half standard errors.
	worse := rise >= 0.12 && rise*rise*attempts >= 6.25*max(usual*(1-usual), 0.04)
	absent := l.to.frames == 0 || l.heard.Sub(l.to.heard) > absentAfter
	if absent || max(l.from.fade(), l.to.fade()) >= fadedBy {
		if worse {
			s.excused++
		}
		return
	}
	if worse {
		s.row.HitLinks++
	}
	// No link outvotes the others by its volume: one bad link is ordinary.
	weight := min(attempts, 12)
	s.retry.add(retries/attempts, usual, weight)
	if usual := l.baseline(linkAnswered, linkAsked, answeredPrior); usual >= 0.5 && l.span[linkAsked] > 0 {
		s.answers.add(min(l.now(linkAnswered, linkAsked), 1), usual, weight)
	}
	if l.span[linkRated] > 0 && l.usual[linkRated] >= 5 {
		s.rate.add(min(l.now(linkRateSum, linkRated)*l.usual[linkRated]/l.usual[linkRateSum], 1), 1, weight)
	}
	if last := &l.slots[s.at]; last[linkAttempts] > 0 {
		tries := min(float32(last[linkAttempts]), 4)
		s.linkHarm += float32((float32(last[linkRetries])/float32(last[linkAttempts]) - usual) * tries)
		s.linkTries += tries
	}
}

func (s *survey) addStation(station *station) {
	fade := station.fade()
	if fade > s.fades[1] && station.span[stationSignals] >= 3 {
		s.fades = [2]float32{max(fade, s.fades[0]), min(fade, s.fades[0])}
	}
	b := &station.beacon
	if b.heard == 0 || b.overheard {
		return
	}
	dependable, overdue := station.dependable(), station.overdue(s.now)
	heard, due := float32(station.span[stationBeacons]), float32(station.span[stationDue])
	held := float32(station.span[stationLate] + station.span[stationUnsent])
	s.heard, s.due, s.prompt = s.heard+heard, s.due+due+overdue, s.prompt+due-held
	if dependable {
		s.dependable++
		if overdue >= 5 {
			s.row.GoneAPs++
			s.gone.add(station.address)
		}
		if s.now.Sub(b.blocked.to) < Span {
			s.blocked.add(station.address)
			s.blockedFrom, s.blockedTo = max(s.blockedFrom, b.blocked.from), max(s.blockedTo, b.blocked.to)
		}
	}
	if heard > 0 && fade < fadedBy {
		s.addBeacons(station, dependable)
	}
}

func (s *survey) addBeacons(station *station, dependable bool) {
	heard, due := float32(station.span[stationBeacons]), float32(station.span[stationDue])
	usualHeard := station.baseline(stationBeacons, stationDue, heardPrior)
	usualLate := station.baseline(stationLate, stationBeacons, latePrior)
	usualUnsent := station.baseline(stationUnsent, stationDue, prior{0, 1})
	// Loss at the edge of the sensor's range says little.
	s.beacons.add(heard/due, usualHeard, min(due, 15)*usualHeard*usualHeard)
	lost := excess(usualHeard - heard/due)
	if dependable && lost >= 0.2 && lost*due >= 2.5 {
		s.row.LossyAPs++
	}
	unsent := float32(station.span[stationUnsent])
	held := (float32(station.span[stationLate]) + unsent) / (heard + unsent)
	usualHeld := min(usualLate+usualUnsent, 1)
	s.late.add(held, usualHeld, min(heard+unsent, 15))
	if rise := held - usualHeld; rise >= 0.15 && rise*(heard+unsent) >= 1.8 {
		s.row.LateAPs++
	}
	s.delay.add(station.now(stationDelaySum, stationBeacons)/1000, station.baseline(stationDelaySum, stationBeacons, delayPrior)/1000, heard)
	if due >= 5 {
		spoilt := lost + float32(excess(station.now(stationLate, stationBeacons)-usualLate)*heard/due)
		s.row.Features[WorstBeacons] = max(s.row.Features[WorstBeacons], float64(spoilt))
	}
	last := &station.slots[s.at]
	s.beaconHarm += float32(last[stationLate]) - float32(usualLate*float32(last[stationBeacons]))
	if dependable {
		s.beaconHarm += float32(usualHeard*float32(last[stationDue])) - float32(last[stationBeacons])
	}
	s.beaconTries += float32(last[stationDue])
}

func (s *survey) conclude() {
	row := s.row
	row.Retries, row.Beacons = ratio(s.retries, s.attempts), ratio(s.heard, s.due)
	row.Delivery, row.Send = ratio(s.delivered+s.heard, s.attempts+s.due), ratio(s.prompt, s.due)
	row.SteadyRetries, row.SteadyAnswers = s.retry.change(), s.answers.change()
	row.SteadyBeacons, row.DelayMs = s.beacons.change(), s.delay.change()

	// The added weights keep one short link or a few beacons from looking like a whole channel.
	rise := func(m mean, added float32) float64 { return float64(excess((m.now - m.usual) / (m.weight + added))) }
	fall := func(m mean, added float32) float64 { return float64(excess((m.usual - m.now) / (m.weight + added))) }
	f := &row.Features
	f[BeaconLoss], f[SendDrop], f[BeaconDelay] = fall(s.beacons, 3), rise(s.late, 3), compress(rise(s.delay, 1))
	f[RetryRise], f[DeliveryDrop], f[RateDrop] = rise(s.retry, 6), fall(s.answers, 6), fall(s.rate, 6)
	f[BeaconsGone] = float64(row.GoneAPs) / float64(max(s.dependable, 1))
	f[LinksHit], f[LinksExcused] = float64(row.HitLinks)/float64(s.busyLinks+1), float64(s.excused)/float64(s.busyLinks+1)
	f[SignalDrop] = float64(min((s.fades[0]+s.fades[1])/2, 15))
}

func compress(value float64) float64 {
	if value == 0 {
		return 0
	}
	return math.Log2(1 + value)
}

func (c *channel) measureUse(s *survey) {
	row, use, levels := s.row, &c.use, &c.levels
	slots := float32(use.span[useSlots])
	seconds := slots * float32(Slot.Seconds())
	share := func(counter int) float32 { return min(excess(float32(use.span[counter])/seconds/1e6), 1) }
	row.FramesPerSecond, row.DataPerSecond = float32(use.span[useFrames])/seconds, float32(use.span[usePayloads])/seconds
	row.Missed = ratio(float32(use.span[useMissed]), float32(use.span[useMissed]+use.span[useFrames]))
	row.Signal, row.Airtime = levels.now(levelSignalSum, levelSignals), share(useAirtime)
	if levels.span[levelTimed]*2 < levels.span[levelFrames] {
		row.Airtime = unknown
	}
	row.BadFCS = Change{use.now(useDamaged, useFrames), use.baseline(useDamaged, useFrames, damagedPrior)}
	row.Noise = Change{unknown, unknown}
	if c.noiseVaries {
		row.Noise = Change{levels.now(levelNoiseSum, levelNoises), levels.baseline(levelNoiseSum, levelNoises, noisePrior)}
	}

	f := &row.Features
	f[StrayAirtime] = float64(share(useStray))
	f[Busy] = float64(min(share(useAirtime)+share(useReserved), 1))
	f[NoiseRise] = compress(float64(excess(row.Noise.Now - row.Noise.Usual)))
	f[BadFCSRise] = float64(excess(row.BadFCS.Now - row.BadFCS.Usual))
	if use.usual[useSlots] >= 3 {
		const few = 10 // frames, below which a change means nothing
		usual := use.usual[usePayloads] / use.usual[useSlots] * slots
		f[TrafficChange] = min(max(math.Log2(float64((excess(float32(use.span[usePayloads]))+few)/(excess(usual)+few))), -3), 3)
	}
}

// measurePersistence tells lasting harm from one burst, which stays in view for a whole span.
func (c *channel) measurePersistence(s *survey) {
	row := s.row
	c.slots[s.at].harmed = s.linkHarm >= max(1, s.linkTries/12) || s.beaconHarm >= max(0.7, s.beaconTries/15) ||
		row.Silenced || int64(c.use.slots[s.at][useStray]) > Slot.Microseconds()/3
	harmed := 0
	row.Onset = s.now
	for age := range spanSlots {
		if slot := &c.slots[(s.at+spanSlots-age)%spanSlots]; slot.harmed {
			harmed++
			row.Onset, row.LastHarm = slot.start, max(row.LastHarm, slot.end)
			if slot.record != 0 {
				row.FirstRecord = slot.record
			}
		}
	}
	switch {
	case s.blocked.several:
		harmed, row.Onset, row.LastHarm = spanSlots, s.blockedFrom, s.blockedTo
	case row.Silenced:
		row.Onset = min(row.Onset, max(c.beaconHeard, s.now.Add(-2*Span)))
	}
	row.Features[Persistence] = float64(harmed) / spanSlots
}

func (c *channel) sight(s *survey, listened bool) Sight {
	const learnedAfter = 5 // slots
	steadyFor := s.now.Sub(c.since)
	frames := c.levels.span[levelFrames]
	switch {
	case c.interrupted && c.interruption == Hopping && steadyFor < settleFor:
		return Hopping
	case c.interrupted && steadyFor < Span:
		return c.interruption
	case !listened && s.dependable > 0 && s.row.GoneAPs == s.dependable:
		return Paused
	case s.row.BadFCS.Now >= 0.9 && (s.row.BadFCS.Usual >= 0.7 || c.beaconHeard == 0):
		return Damaged
	case c.levels.span[levelSignals]*4 < frames, frames == 0 && c.levels.usual[levelSignals] < 1:
		return NoSignal
	case s.dependable > 0:
		return Full
	case steadyFor < Span:
		return Brief
	case c.use.usual[useSlots] < learnedAfter && (s.due > 0 || s.busyLinks >= 3):
		return Young
	case s.busyLinks >= 3:
		return NoBeacons
	default:
		return FewLinks
	}
}
