package clusters

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/packet"
)

// ObserveFrames takes the next radio frames. Those without a signal level are passed over.
func (d *Detector) ObserveFrames(frames []packet.Frame) {
	for i := range frames {
		frame := &frames[i]
		if frame.Signal == 0 {
			continue
		}
		if key := (sensor{frame.Channel(), frame.Input}); d.tuned.channel == nil || key != d.tuned.sensor {
			d.tune(key)
		}
		d.tuned.channel.addFrame(d.tuned.stream, frame)
		d.newlySevere = d.newlySevere || d.tuned.channel.newlySevere
	}
}

var unmeasuredFrame = timeline.Signal{SNIR: timeline.Unmeasured, Lift: timeline.Unmeasured, Speed: timeline.Unmeasured, Traits: timeline.FromFrame}

func (c *channel) addFrame(s *stream, frame *packet.Frame) {
	const memory = 32 // frames
	if frame.Has(packet.Retry | packet.BadFCS) {
		s.delivery -= s.delivery / memory
	} else if frame.Has(packet.WantsAck) || frame.Kind == packet.Beacon {
		s.delivery += (1 - s.delivery) / memory
	}
	delivery := 5 * int8(20*s.delivery+0.5)
	signal := c.push(frame.Time)
	*signal = unmeasuredFrame
	signal.RSSI, signal.Delivery = max(frame.Signal, timeline.Unmeasured+1), delivery
	if frame.Signal >= strongLink {
		signal.Loss = 100 - delivery
	}
	if frame.Noise != 0 {
		if !s.episode.confirmed {
			s.floor.followNoise(frame.Time, float32(frame.Noise))
		}
		signal.SNIR, signal.Lift = int8(min(max(int(frame.Signal)-int(frame.Noise), -125), 125)), 0
		if s.floor.blocks > 0 {
			signal.Lift = int8(min(max(int(frame.Noise)-int(s.floor.level), -125), 125))
		}
	}
	// Nearly every frame is clear, and needs none of the work below.
	if signal.Lift < raisedNoise && signal.Loss < 100*raisedLoss && s.episode.runs == 0 {
		s.disturbed.signals, s.harsh.signals, s.last = 0, 0, frame.Time
		return
	}
	p := ProfileOf(*signal)
	if frame.Time < c.suspectedUntil && p.disturbed() {
		p.Suspected, signal.Traits = 1, signal.Traits|timeline.Suspected
	}
	p.Hold = max(s.extend(frame.Time, frame.Number, &p), p.Suspected)
	signal.Hold = 4 * int8(25*p.Hold)
	c.weigh(s, frame.Time, frame.Number, &p, *signal)
}

// ObserveReading takes the next row of a trace, which is record number of the input.
func (d *Detector) ObserveReading(record *capture.Record, number uint64) {
	reading := record.Reading()
	d.readings++
	if !capture.PlausibleRSSI(reading.RSSI) {
		return
	}
	c := d.traced(reading.Channel)
	s := d.streamOf(c, origin{record.Input, reading.Node})
	s.sight.see(reading)
	if known(reading.SNIR) != s.hasSNIR {
		if s.hasSNIR {
			return
		}
		s.hasSNIR, s.floor = true, floor{}
	}
	p := Profile{RSSI: reading.RSSI, SNIR: reading.SNIR, Delivery: reading.PDR, Speed: reading.Speed}
	s.measure(record.Time, &p, d.options.QuietLevel)
	p.Hold = s.extend(record.Time, number, &p)
	signal := c.push(record.Time)
	*signal = p.signal()
	c.weigh(s, record.Time, number, &p, *signal)
	d.newlySevere = d.newlySevere || c.newlySevere
}

// measure works out a reading's lift and loss, and learns the quiet level from it.
func (s *stream) measure(at capture.Time, p *Profile, quietLevel float32) {
	level := p.RSSI
	if s.hasSNIR {
		level -= p.SNIR
	}
	switch {
	case quietLevel != 0:
		s.floor.level, s.floor.blocks = quietLevel, settled
	case s.episode.confirmed:
	case s.hasSNIR:
		s.floor.followNoise(at, level)
	case !(p.Delivery < poorDelivery):
		s.floor.followEnergy(at, level, p.Delivery > goodDelivery)
	}
	if s.floor.blocks == 0 {
		return
	}
	p.Lift = level - s.floor.level
	// Xu's consistency check: poor delivery at a signal as strong as when delivery was good.
	s.fade += (p.Lift - s.fade) / 4
	if !s.hasSNIR && known(p.Delivery) && s.fade >= -1 && p.RSSI >= strongLink {
		p.Loss = max(1-p.Delivery, 0)
	}
}

// weigh counts a signal towards the stream's episode if it has lasted.
func (c *channel) weigh(s *stream, at capture.Time, number uint64, p *Profile, signal timeline.Signal) {
	if p.Hold == 1 && p.severe() {
		s.count(at, number)
		c.severe[c.severeCount%len(c.severe)] = signal
		c.severeCount, c.severeAt = c.severeCount+1, at
		c.newlySevere = c.newlySevere || s.episode.longEnough()
	}
}
