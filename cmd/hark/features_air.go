package main

import (
	"slices"

	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/jamming/frames"
	"github.com/hark/hark/features/packet"
	"github.com/hark/hark/features/radio"
)

func frameTable(config *engine.Config, out *csvWriter) {
	out.Header("record", "time", "channel", "mhz", "kind", "transmitter", "receiver", "network", "ssid", "signal_dbm", "noise_dbm",
		"rate_mbps", "length", "airtime_us", "duration_us", "sequence", "sequence_gap", "retry", "bad_fcs", "wants_ack", "protected")
	optional := func(value int64, known bool) {
		if known {
			out.Int(value)
		} else {
			out.Text("")
		}
	}
	var channel packet.Channel
	name := channel.String()
	write := func(f *packet.Frame, gap int16) {
		if f.Channel() != channel {
			channel, name = f.Channel(), f.Channel().String()
		}
		out.Int(int64(f.Number))
		out.Time(f.Time)
		out.Text(name)
		optional(int64(f.MHz), f.MHz != 0)
		out.Text(f.Kind.String())
		for _, address := range [...]packet.MAC{f.Transmitter, f.Receiver, f.Network} {
			out.line = append(address.Append(out.line), ',')
		}
		out.Text(f.SSID.String())
		optional(int64(f.Signal), f.Signal != 0)
		optional(int64(f.Noise), f.Noise != 0)
		if f.Rate == 0 {
			out.Text("")
		} else {
			out.Float(float64(f.Rate))
		}
		out.Int(int64(f.Length))
		optional(int64(f.Airtime), f.Airtime != 0)
		optional(int64(f.Duration), f.Kind != packet.Unreadable && !f.Has(packet.WPAN))
		optional(int64(f.Sequence), f.Has(packet.Sequenced))
		optional(int64(gap), gap >= 0)
		for _, flag := range [...]packet.FrameFlags{packet.Retry, packet.BadFCS, packet.WantsAck, packet.Protected} {
			out.Int(int64(min(f.Flags&flag, 1)))
		}
		out.End()
	}
	config.OnRun = func(run *detect.Run) {
		for i := range run.Frames {
			write(&run.Frames[i], run.Gaps[i])
		}
	}
}

func linkTable(config *engine.Config, out *csvWriter) {
	out.Header("time", "channel", "transmitter", "receiver", "attempts", "retries", "usual_retries", "acknowledged", "delivery",
		"rate_mbps", "signal_dbm", "fade_db")
	config.Air.OnLink = func(window detect.Window, l radio.Link) {
		out.Time(window.End)
		out.Text(l.Channel.String())
		out.Text(l.Transmitter.String())
		out.Text(l.Receiver.String())
		out.Int(int64(l.Attempts))
		for _, value := range [...]float32{l.Retries.Now, l.Retries.Usual, l.Acknowledged, l.Delivery, l.Rate, l.Signal, l.Fade} {
			out.Float(float64(value))
		}
		out.End()
	}
}

// jammingTable writes what was measured beside the features. A training table has the features alone, so that a
// model learned from it fits the detector, and leaves out the rows that the detector would not believe.
func jammingTable(config *engine.Config, out *csvWriter, labels []truth.Label) {
	if labels != nil {
		out.Header(slices.Concat(radio.Features[:], []string{"label"})...)
		config.Air.OnRow = func(row *radio.Row, _ string) {
			if class, sure := frames.Label(labels, row.Channel.String(), out.stamp(row.End)); sure && row.Sight >= radio.FewLinks {
				for _, value := range row.Features {
					out.Float(value)
				}
				out.Text(class)
				out.End()
			}
		}
		return
	}
	out.Header(slices.Concat([]string{"time", "channel", "condition", "frames_per_second", "delivery", "send", "retries",
		"beacons_heard", "sequence_gaps", "bad_fcs", "airtime", "signal_dbm", "noise_dbm"}, radio.Features[:])...)
	config.Air.OnRow = func(row *radio.Row, condition string) {
		out.Time(row.End)
		out.Text(row.Channel.String())
		out.Text(condition)
		for _, value := range [...]float32{
			row.FramesPerSecond, row.Delivery, row.Send, row.Retries, row.Beacons, row.Missed, row.BadFCS.Now, row.Airtime, row.Signal, row.Noise.Now,
		} {
			out.Float(float64(value))
		}
		for _, value := range row.Features {
			out.Float(value)
		}
		out.End()
	}
}
