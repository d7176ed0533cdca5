package clusters

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/packet"
)

// channel holds the recent signals of one channel.
type channel struct {
	name  string
	scope detect.Scope
	// signals is a ring that grows to Recent; heard counts all that went into it.
	signals []timeline.Signal
	heard   int
	last    capture.Time
	// marks holds when each thousand of the ring began.
	marks   [Recent / markEvery]capture.Time
	streams []*stream
	byName  map[origin]*stream

	suspectedUntil capture.Time
	// severe is a ring of the latest severe signals. newlySevere says that a lasting episode had one in this window.
	severe      [16]timeline.Signal
	severeCount int
	severeAt    capture.Time
	newlySevere bool
	finding     finding
	rhythm      rhythm

	shown shown
}

// origin tells the streams of a channel apart.
type origin struct {
	input uint8
	node  string
}

// sensor is where frames come from.
type sensor struct {
	channel packet.Channel
	input   uint8
}

// tuning leads from a sensor to its tables.
type tuning struct {
	sensor  sensor
	channel *channel
	stream  *stream
}

// push returns the place of the next signal.
func (c *channel) push(at capture.Time) *timeline.Signal {
	next := uint(c.heard) % Recent
	if next%markEvery == 0 {
		c.marks[next/markEvery] = at
	}
	if len(c.signals) < Recent {
		c.signals = append(c.signals, timeline.Signal{})
	}
	c.heard, c.last = c.heard+1, at
	return &c.signals[next]
}

// tune makes a sensor the one whose frames are being taken.
func (d *Detector) tune(key sensor) {
	found, ok := d.sensors[key]
	if !ok {
		c := d.channel(key.channel.String(), detect.Scope{Radio: true, MHz: key.channel.MHz})
		found = tuning{key, c, d.streamOf(c, origin{input: key.input})}
		d.sensors[key] = found
	}
	d.tuned = found
}

// traced returns the channel that a trace's column names.
func (d *Detector) traced(label string) *channel {
	c, ok := d.labels[label]
	if !ok {
		name := cmp.Or(label, "traced channel")
		if _, err := strconv.ParseUint(label, 10, 8); err == nil {
			name = "channel " + label
		}
		c = d.channel(name, detect.Scope{Trace: true})
		d.labels[label] = c
	}
	return c
}

func (d *Detector) channel(name string, scope detect.Scope) *channel {
	if at := slices.IndexFunc(d.channels, func(c *channel) bool { return c.name == name && c.scope == scope }); at >= 0 {
		return d.channels[at]
	}
	if len(d.channels) == maxChannels {
		oldest := slices.MinFunc(d.channels, func(a, b *channel) int { return cmp.Compare(a.last, b.last) })
		d.channels = slices.DeleteFunc(d.channels, func(c *channel) bool { return c == oldest })
		d.forget(len(oldest.streams))
	}
	d.channels = append(d.channels, &channel{name: name, scope: scope, signals: make([]timeline.Signal, 0, Recent), byName: map[origin]*stream{}})
	return d.channels[len(d.channels)-1]
}

func (d *Detector) streamOf(c *channel, from origin) *stream {
	if len(c.streams) == 1 && c.streams[0].origin == from {
		return c.streams[0]
	}
	s, ok := c.byName[from]
	if !ok {
		if d.streams == maxStreams {
			d.thin()
		}
		s = &stream{origin: from, delivery: 1}
		c.streams, c.byName[from] = append(c.streams, s), s
		d.streams++
	}
	return s
}

// thin drops the half of each channel's streams that has been silent for longest.
func (d *Detector) thin() {
	for _, c := range d.channels {
		slices.SortStableFunc(c.streams, func(a, b *stream) int { return cmp.Compare(b.last, a.last) })
		keep := (len(c.streams) + 1) / 2
		for _, s := range c.streams[keep:] {
			delete(c.byName, s.origin)
		}
		d.forget(len(c.streams) - keep)
		c.streams = slices.Delete(c.streams, keep, len(c.streams))
	}
}

// forget counts dropped streams, and clears the shortcuts that may lead to them.
func (d *Detector) forget(streams int) {
	d.streams -= streams
	d.Evicted += uint64(streams)
	clear(d.sensors)
	clear(d.labels)
	d.tuned = tuning{}
}
