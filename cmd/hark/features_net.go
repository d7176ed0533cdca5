package main

import (
	"slices"

	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/botnet"
	"github.com/hark/hark/detect/ddos"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/host"
	"github.com/hark/hark/features/packet"
)

func flowTable(config *engine.Config, out *csvWriter) {
	out.Header(append(append([]string{"Source IP", "Source Port", "Destination IP", "Destination Port", "Protocol", "Timestamp"}, flow.Columns[:]...),
		"Fwd IP Bytes", "Bwd IP Bytes", "State", "End Reason")...)
	table := flow.NewTable(func(e *flow.Entry[flow.Stats]) {
		out.Addr(e.Client)
		out.Int(int64(e.ClientPort))
		out.Addr(e.Server)
		out.Int(int64(e.ServerPort))
		out.Int(int64(e.Proto))
		out.Time(e.Start)
		for _, value := range flow.Features(e) {
			out.Float(value)
		}
		out.Int(int64(e.Bytes[flow.Client]))
		out.Int(int64(e.Bytes[flow.Server]))
		out.Text(e.State())
		out.Text(e.Reason.String())
		out.End()
	})
	config.Net.Off = true
	tracker := flow.NewTracker(flow.StatsLimits)
	var steps []flow.Step
	config.OnRun = func(run *detect.Run) {
		steps = slices.Grow(steps[:0], len(run.Packets))[:len(run.Packets)]
		tracker.Track(steps, run.Packets)
		for i := range run.Packets {
			if p := &run.Packets[i]; p.Proto != packet.ARP {
				table.Count(p, &steps[i]).Note.Add(p, steps[i].From)
			}
		}
	}
	config.OnWindow = func(window detect.Window, _ *engine.Summary) {
		table.End(tracker.Expire(nil, window.End, window.Last))
	}
}

// Addr writes an IP address.
func (w *csvWriter) Addr(addr packet.Addr) { w.line = append(addr.IP().AppendTo(w.line), ',') }

// hostTable writes the header of a detector's rows, and returns the function that writes one.
func hostTable(out *csvWriter, address string, columns []string, labelled bool) func(x host.Extent, who string, features []float32, class string) {
	names := append([]string{"start", "end", address}, columns...)
	if labelled {
		names = append(names, "label")
	}
	out.Header(names...)
	return func(x host.Extent, who string, features []float32, class string) {
		out.Time(x.Start)
		out.Time(x.End)
		out.Text(who)
		for _, feature := range features {
			out.Float(float64(feature))
		}
		if labelled {
			out.Text(class)
		}
		out.End()
	}
}

func targetTable(config *engine.Config, out *csvWriter, labels []truth.Label) {
	write := hostTable(out, "dst_ip", ddos.Slot.Features, labels != nil)
	config.Net.OnTarget = func(row *host.Target) {
		write(row.Extent, detect.Addresses(row.Prefix()).String(), row.Features[:], ddos.Class(row, out.stamp(row.Start), out.stamp(row.End), labels))
	}
}

func sourceTable(config *engine.Config, out *csvWriter, labels []truth.Label) {
	write := hostTable(out, "src_ip", botnet.Slot.Features, labels != nil)
	config.Net.OnSource = func(row *host.Source) {
		write(row.Extent, row.Addr.String(), row.Features[:], botnet.Class(row, out.stamp(row.Start), out.stamp(row.End), labels))
	}
}
