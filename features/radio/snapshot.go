package radio

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// listedFor is how long a silent channel or station stays in a snapshot.
const listedFor = 30 * time.Second

// Snapshot is a channel's last row and who is on it. What is unknown is NaN.
type Snapshot struct {
	Row
	Networks      []Network // the busiest first
	RandomProbers int       // in the last half minute to minute
}

// Network is an access point or a PAN.
type Network struct {
	Address         packet.MAC
	Name            string // as captured, so not yet safe to print
	Signal, Beacons float32
	Stations        []Station // the busiest first
	frames          float32
}

// Station is a member of a network, with its links in both directions.
type Station struct {
	Address                 packet.MAC
	Signal, FramesPerSecond float32
	Retries, Delivery       float32
}

// Snapshots describes the channels heard last, up to a limit, by frequency. It changes nothing.
func (t *Tracker) Snapshots(limit int) []Snapshot {
	channels := slices.DeleteFunc(slices.Clone(t.channels), func(c *channel) bool {
		return c.row.End == 0 || c.resting() && t.start.Sub(c.heard) > listedFor
	})
	for len(channels) > limit {
		at := slices.Index(channels, slices.MinFunc(channels, func(a, b *channel) int { return cmp.Compare(a.heard, b.heard) }))
		channels = slices.Delete(channels, at, at+1)
	}
	snapshots := make([]Snapshot, len(channels))
	for i, c := range channels {
		snapshots[i] = Snapshot{c.row, c.networks(t.start), c.probers.count()}
	}
	return snapshots
}

func (c *channel) networks(now capture.Time) []Network {
	type traffic struct{ attempts, retries, delivered float32 }
	traffics := make(map[*station]traffic)
	for _, l := range c.activeLinks {
		for _, end := range [2]*station{l.from, l.to} {
			sum := traffics[end]
			traffics[end] = traffic{sum.attempts + float32(l.span[linkAttempts]), sum.retries + float32(l.span[linkRetries]), sum.delivered + l.delivered()}
		}
	}
	var networks []Network
	places := make(map[packet.MAC]int)
	for _, s := range c.stations { // in map order, which the sorts below undo
		if s.network == 0 || !s.active && now.Sub(s.heard) > listedFor {
			continue
		}
		at, ok := places[s.network]
		if !ok {
			at, places[s.network] = len(networks), len(networks)
			networks = append(networks, Network{Address: s.network, Signal: unknown, Beacons: unknown})
		}
		network, frames := &networks[at], float32(s.span[stationFrames])
		network.frames += frames
		if s.address == s.network {
			network.Name, network.Signal = s.ssid.String(), s.signal()
			if s.beacon.heard >= c.since {
				network.Beacons = ratio(float32(s.span[stationBeacons]), float32(s.span[stationDue])+s.overdue(now))
			}
			continue
		}
		sum := traffics[s]
		network.Stations = append(network.Stations, Station{
			s.address, s.signal(), frames / float32(Span.Seconds()), ratio(sum.retries, sum.attempts), ratio(sum.delivered, sum.attempts),
		})
	}
	for i := range networks {
		slices.SortFunc(networks[i].Stations, func(a, b Station) int {
			return cmp.Or(cmp.Compare(b.FramesPerSecond, a.FramesPerSecond), cmp.Compare(a.Address, b.Address))
		})
	}
	slices.SortFunc(networks, func(a, b Network) int {
		return cmp.Or(cmp.Compare(b.frames, a.frames), cmp.Compare(a.Address, b.Address))
	})
	return networks
}

// signal is the strength in the span or, for a quiet station, the usual one.
func (s *station) signal() float32 {
	if s.span[stationSignals] == 0 && s.usual[stationSignals] > 0.5 {
		return s.usual[stationSignalSum] / s.usual[stationSignals]
	}
	return s.now(stationSignalSum, stationSignals)
}

// Link is the last Span of one direction between two stations. Shares run from 0 to 1; what is unknown is NaN.
type Link struct {
	Channel                packet.Channel
	Transmitter, Receiver  packet.MAC
	Attempts               int
	Retries                Change
	Acknowledged, Delivery float32
	Rate                   float32 // Mb/s
	Signal, Fade           float32 // of the transmitter, in dBm, and how far the weaker end has fallen, in dB
}

// Links yields the links that were used in the last span.
func (t *Tracker) Links() iter.Seq[Link] {
	return func(yield func(Link) bool) {
		for _, c := range t.channels {
			for _, l := range c.activeLinks {
				attempts := l.span[linkAttempts]
				if attempts > 0 && !yield(Link{
					Channel: c.id, Transmitter: l.from.address, Receiver: l.to.address, Attempts: int(attempts),
					Retries:      Change{l.now(linkRetries, linkAttempts), l.usualRetries()},
					Acknowledged: min(l.now(linkAnswered, linkAsked), 1), Delivery: l.delivered() / float32(attempts),
					Rate: l.now(linkRateSum, linkRated), Signal: l.from.signal(), Fade: max(l.from.fade(), l.to.fade()),
				}) {
					return
				}
			}
		}
	}
}
