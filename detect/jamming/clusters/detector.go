// Package clusters finds jamming without a trained model. It reduces each channel's recent frames or readings to a
// coreset, clusters that by k-means++, and names the clusters clear, interference or jammed. It also groups nodes.
package clusters

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/jamming"
	"github.com/hark/hark/detect/learn/kmeans"
)

// Method names this detector's verdicts.
const Method = "clusters"

// Options sets up a Detector.
type Options struct {
	// QuietLevel is the noise floor of traces in dBm. With 0 it is learned.
	QuietLevel float32
}

// Detector takes signals as they come and judges them window by window.
type Detector struct {
	// Evicted counts the nodes and sensors that a full table has dropped.
	Evicted uint64

	options  Options
	channels []*channel
	streams  int
	// sensors, labels and tuned are shortcuts to the channels.
	sensors map[sensor]tuning
	labels  map[string]*channel
	tuned   tuning
	// readings counts the rows of traces.
	readings uint64

	reducer     reducer
	newlySevere bool // some channel is
	verdicts    []detect.Verdict
	status      detect.Status
	// statusAt is when the status was worked out, and statusReadings the count of readings then.
	statusAt       capture.Time
	statusReadings uint64
}

// New returns a detector that has heard nothing.
func New(options Options) *Detector {
	return &Detector{options: options, sensors: map[sensor]tuning{}, labels: map[string]*channel{}, status: detect.Status{Detector: jamming.Name}}
}

// Input holds the other methods' verdicts of the window. For a moment, disturbed frames on their channels count as
// lasting and severe: frames are heard only between a jammer's bursts, so alone they seldom prove one.
type Input struct{ Verdicts []detect.Verdict }

// finding is the result of a channel's last clustering.
type finding struct {
	at     capture.Time
	jammed bool
	// jam and rest are the means of the jammed clusters and of the clear ones.
	jam, rest      Profile
	share          float64
	heard, coreset int
}

// Judge ends a window. It clusters only channels where a verdict could come of it. The result is valid until the next call.
func (d *Detector) Judge(window detect.Window, input Input) []detect.Verdict {
	d.verdicts = d.verdicts[:0]
	for i := range input.Verdicts {
		for _, c := range d.channels {
			if v := &input.Verdicts[i]; v.Detector == jamming.Name && v.Subject == c.name {
				c.suspectedUntil = window.End.Add(min(v.Hold, time.Second))
			}
		}
	}
	for i := 0; i < len(d.channels) && d.newlySevere; i++ {
		c := d.channels[i]
		if !c.newlySevere {
			continue
		}
		c.newlySevere = false
		wait := retry
		if c.finding.jammed && slices.ContainsFunc(c.streams, func(s *stream) bool { return s.episode.confirmed }) {
			wait = recheck
		}
		if window.End.Sub(c.finding.at) >= wait || window.Last {
			c.finding = c.examine(&d.reducer)
			c.finding.at = window.End
		}
		if c.finding.jammed {
			d.verdicts = append(d.verdicts, c.verdict(window))
		}
	}
	d.newlySevere = false
	d.updateStatus(window)
	return d.verdicts
}

// examine clusters the channel. It is jammed if most of its latest severe signals lie in clusters of that name.
func (c *channel) examine(r *reducer) finding {
	points := r.reduce(c.signals)
	partition := Split(points, kmeans.PlusPlus)
	latest, inside := c.severe[:min(c.severeCount, len(c.severe))], 0
	for _, signal := range latest {
		if partition.nameOf(signal) == Jammed {
			inside++
		}
	}
	var named [Jammed + 1]mean
	for _, cluster := range partition.Clusters {
		named[cluster.Name].add(cluster.Mean, cluster.Share)
	}
	return finding{
		jammed: 2*inside > len(latest), share: float64(inside) / float64(len(latest)),
		jam: named[Jammed].profile(), rest: named[Clear].profile(), heard: len(c.signals), coreset: len(points),
	}
}

// Status is the state for traces. For frames the detector is only a second opinion, and claims none.
func (d *Detector) Status() detect.Status { return d.status }

func (d *Detector) updateStatus(window detect.Window) {
	if d.readings == d.statusReadings {
		if d.readings > 0 && window.End.Sub(d.statusAt) > longestGap {
			d.status.State, d.status.Why = detect.NoData, "the trace has stopped"
		}
		return
	}
	d.statusAt, d.statusReadings = window.End, d.readings
	d.status.State, d.status.Why = detect.CannotTell, "the trace has no RSSI between -180 and 30 dBm"
	for _, c := range d.channels {
		for i := 0; i < len(c.streams) && c.scope.Trace; i++ {
			if state, why := d.stateOf(c.streams[i]); state >= d.status.State {
				d.status.State, d.status.Why = state, why
			}
			if d.status.State == detect.Clear {
				return
			}
		}
	}
}

func (d *Detector) stateOf(s *stream) (state detect.State, why string) {
	bare, level := !s.hasSNIR && !known(s.sight.delivery), s.floor.level
	if s.floor.blocks == 0 {
		level = s.sight.level
	}
	switch {
	case level >= loudFloor && d.options.QuietLevel == 0 && (bare || s.hasSNIR):
		return detect.CannotTell, "the trace is loud throughout, from a strong link or a jam that began before it; give its quiet level with --noise-floor"
	case s.floor.blocks < settled:
		return detect.Learning, "finding the trace's quiet level"
	}
	return detect.Clear, ""
}
