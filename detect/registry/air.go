package registry

import (
	"fmt"
	"sync"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/jamming/frames"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/detect/wifi/own"
	"github.com/hark/hark/features/radio"
)

// How much of a crowded channel a frame of the timeline lists.
const (
	listedChannels = 32
	listedNetworks = 12
	listedStations = 12
)

// AirConfig sets up the air path.
type AirConfig struct {
	// Own holds the operator's networks, or is nil.
	Own *own.Networks
	// OnRow sees each row that the jamming detector has judged, and OnLink the links behind the rows.
	OnRow  func(row *radio.Row, condition string)
	OnLink func(window detect.Window, link radio.Link)
	// OnSuspect is told, each window, of each channel that may be jammed and is not yet judged. A hopping sensor stays there.
	OnSuspect func(mhz uint16)
}

var crowdedAir = fmt.Sprintf("the air holds more than hark follows (%d stations, %d links, %d channels); those heard least are left out",
	radio.MaxStations, radio.MaxLinks, radio.MaxChannels)

// airPath leads frames and surveys to the jamming detector.
type airPath struct {
	options *Options
	tracker *radio.Tracker // nil until a frame or a survey is heard
	jamming *frames.Detector
	warned  bool
}

// start loads the model beside the analysis, since indexing it takes as long as judging 100,000 frames.
func (p *airPath) start() {
	load := sync.OnceValues(func() (model.File, error) { return p.options.Models.Load(frames.Slot) })
	go load() //nolint:errcheck // the detector is given the error
	p.tracker = new(radio.Tracker)
	p.jamming = frames.New(load, p.tracker)
}

func (p *airPath) Observe(run *detect.Run) {
	if len(run.Frames) == 0 && run.Records[0].Kind != capture.KindSurvey {
		return
	}
	if p.tracker == nil {
		p.start()
	}
	for i := range run.Frames {
		run.Gaps[i] = int16(p.tracker.Observe(&run.Frames[i]))
	}
	if len(run.Frames) == 0 {
		for i := range run.Records {
			p.tracker.ObserveSurvey(&run.Records[i], run.First+uint64(i))
		}
	}
}

func (p *airPath) Judge(window detect.Window, report *Report) {
	if p.tracker == nil {
		return
	}
	listening := radio.Recorded
	if window.Incomplete {
		listening = radio.Lossy
	} else if window.Attended {
		listening = radio.Attended
	}
	rows := p.tracker.Advance(window.End, listening)
	judge(p.jamming, window, rows, report)
	if len(rows) > 0 {
		p.publish(window, rows, report)
	}
	if tell := p.options.Air.OnSuspect; tell != nil {
		for channel := range p.jamming.Suspects(window.End) {
			report.calls = append(report.calls, func() { tell(channel.MHz) })
		}
	}
}

func (p *airPath) publish(window detect.Window, rows []radio.Row, report *Report) {
	if !p.warned && p.tracker.Evicted > 0 {
		p.warned, report.Warnings = true, append(report.Warnings, crowdedAir)
	}
	for i := range rows {
		if row := &rows[i]; row.SilentOrPaused {
			report.Warnings = append(report.Warnings, fmt.Sprintf(
				"unrelated access points on %s fell silent together: a paused capture and a jammer that drowns everything look alike", row.Channel))
		}
		if show := p.options.Air.OnRow; show != nil {
			row, condition := rows[i], p.jamming.Condition(&rows[i])
			report.calls = append(report.calls, func() { show(&row, condition) })
		}
	}
	if show := p.options.Air.OnLink; show != nil {
		for link := range p.tracker.Links() {
			report.calls = append(report.calls, func() { show(window, link) })
		}
	}
}

func (p *airPath) Fill(frame *timeline.Frame) {
	if p.tracker == nil {
		return
	}
	frame.Air = new(timeline.Air)
	for _, s := range p.tracker.Snapshots(listedChannels) {
		channel := timeline.Channel{
			Name: s.Channel.String(), MHz: s.Channel.MHz, Condition: p.jamming.Condition(&s.Row),
			FramesPerSecond: s.FramesPerSecond, Delivery: s.Delivery, Send: s.Send, Retries: s.Retries, BadFCS: s.BadFCS.Now,
			Beacons: s.Beacons, Airtime: s.Airtime, Signal: s.Signal, Noise: s.Noise.Now,
			OtherNetworks: max(len(s.Networks)-listedNetworks, 0), RandomProbes: s.RandomProbers,
		}
		for _, network := range s.Networks[:len(s.Networks)-channel.OtherNetworks] {
			channel.Networks = append(channel.Networks, listNetwork(network))
		}
		frame.Air.Channels = append(frame.Air.Channels, channel)
	}
}

func listNetwork(n radio.Network) timeline.Network {
	network := timeline.Network{
		Name: n.Name, Address: n.Address.String(), Signal: n.Signal, Beacons: n.Beacons,
		OtherStations: max(len(n.Stations)-listedStations, 0),
	}
	for _, s := range n.Stations[:len(n.Stations)-network.OtherStations] {
		network.Stations = append(network.Stations, timeline.Station{
			Address: s.Address.String(), Signal: s.Signal, FramesPerSecond: s.FramesPerSecond, Retries: s.Retries, Delivery: s.Delivery,
		})
	}
	return network
}
