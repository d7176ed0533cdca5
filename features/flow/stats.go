package flow

import (
	"math"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// moments summarises a series in one pass (Welford 1962).
type moments struct{ count, sum, mean, squares, least, most float64 }

func (m *moments) add(x float64) {
	m.count++
	if m.count == 1 {
		m.least, m.most = x, x
	}
	step := x - m.mean
	m.mean += step / m.count
	m.sum, m.squares, m.least, m.most = m.sum+x, m.squares+step*(x-m.mean), min(m.least, x), max(m.most, x)
}

// variance is the sample variance, and 0 of fewer than two.
func (m *moments) variance() float64 { return m.squares / max(m.count-1, 1) }

func (m *moments) deviation() float64 { return math.Sqrt(m.variance()) }

// CICFlowMeter's thresholds.
const (
	activityGap = 5 * time.Second // parts two active periods
	subflowGap  = time.Second     // parts two subflows, and ends a bulk
	bulkPackets = 4
)

// bulk follows one side's runs of data packets that the other side's data does not interrupt.
type bulk struct {
	start, last           capture.Time
	runPackets, runBytes  float64
	count, packets, bytes float64
	seconds               float64
}

func (b *bulk) add(now capture.Time, size float64) {
	if b.runPackets == 0 || now.Sub(b.last) > subflowGap {
		b.start, b.runPackets, b.runBytes = now, 0, 0
	}
	b.runPackets, b.runBytes = b.runPackets+1, b.runBytes+size
	switch {
	case b.runPackets == bulkPackets:
		b.count, b.packets, b.bytes, b.seconds = b.count+1, b.packets+b.runPackets, b.bytes+b.runBytes, b.seconds+now.Sub(b.start).Seconds()
	case b.runPackets > bulkPackets:
		b.packets, b.bytes, b.seconds = b.packets+1, b.bytes+size, b.seconds+now.Sub(b.last).Seconds()
	}
	b.last = now
}

// direction is the statistics of what one side sent.
type direction struct {
	sizes, gaps  moments
	bulk         bulk
	last         capture.Time
	headers      uint64
	push, urgent uint32
	data         uint32
	window       uint16
	leastHeader  uint8
}

// Stats is the note of a table whose flows are to be described by Features. It costs about 600 bytes a flow.
type Stats struct {
	sides             [2]direction
	sizes, gaps       moments
	active, idle      moments
	last, activeSince capture.Time
	flags             [8]uint32
	subflows          uint32
}

// StatsLimits keep a table of Stats to about 100 MB.
var StatsLimits = Limits{Flows: 1 << 17, Unproven: 1 << 17}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

// Add takes a packet that a Tracker has found to be the flow's.
func (s *Stats) Add(p *packet.Packet, from Side) {
	side, size := &s.sides[from], float64(p.Payload)
	if s.sizes.count == 0 {
		s.activeSince, s.subflows = p.Time, 1
	} else {
		gap := p.Time.Sub(s.last)
		s.gaps.add(microseconds(gap))
		if gap > subflowGap {
			s.subflows++
		}
		if gap > activityGap {
			s.endActivity()
			s.idle.add(microseconds(gap))
			s.activeSince = p.Time
		}
	}
	if side.sizes.count == 0 {
		side.window, side.leastHeader = p.Window, p.Header
	} else {
		side.gaps.add(microseconds(p.Time.Sub(side.last)))
	}
	s.sizes.add(size)
	side.sizes.add(size)
	s.last, side.last, side.headers, side.leastHeader = p.Time, p.Time, side.headers+uint64(p.Header), min(side.leastHeader, p.Header)
	for bit := range s.flags {
		s.flags[bit] += uint32(p.Flags >> bit & 1)
	}
	side.push, side.urgent = side.push+uint32(p.Flags/packet.PSH&1), side.urgent+uint32(p.Flags/packet.URG&1)
	if p.Payload > 0 {
		side.data++
		side.bulk.add(p.Time, size)
		s.sides[from.Other()].bulk.runPackets = 0
	}
}

func (s *Stats) endActivity() {
	if s.last > s.activeSince {
		s.active.add(microseconds(s.last.Sub(s.activeSince)))
	}
}

// Columns names what Features gives, as the CICDDoS2019 tables do. Lengths are of the payload; times are microseconds.
var Columns = [...]string{
	"Flow Duration", "Total Fwd Packets", "Total Backward Packets", "Total Length of Fwd Packets", "Total Length of Bwd Packets",
	"Fwd Packet Length Max", "Fwd Packet Length Min", "Fwd Packet Length Mean", "Fwd Packet Length Std",
	"Bwd Packet Length Max", "Bwd Packet Length Min", "Bwd Packet Length Mean", "Bwd Packet Length Std",
	"Flow Bytes/s", "Flow Packets/s", "Flow IAT Mean", "Flow IAT Std", "Flow IAT Max", "Flow IAT Min",
	"Fwd IAT Total", "Fwd IAT Mean", "Fwd IAT Std", "Fwd IAT Max", "Fwd IAT Min",
	"Bwd IAT Total", "Bwd IAT Mean", "Bwd IAT Std", "Bwd IAT Max", "Bwd IAT Min",
	"Fwd PSH Flags", "Bwd PSH Flags", "Fwd URG Flags", "Bwd URG Flags", "Fwd Header Length", "Bwd Header Length", "Fwd Packets/s", "Bwd Packets/s",
	"Min Packet Length", "Max Packet Length", "Packet Length Mean", "Packet Length Std", "Packet Length Variance",
	"FIN Flag Count", "SYN Flag Count", "RST Flag Count", "PSH Flag Count", "ACK Flag Count", "URG Flag Count", "CWE Flag Count", "ECE Flag Count",
	"Down/Up Ratio", "Average Packet Size", "Avg Fwd Segment Size", "Avg Bwd Segment Size",
	"Fwd Avg Bytes/Bulk", "Fwd Avg Packets/Bulk", "Fwd Avg Bulk Rate", "Bwd Avg Bytes/Bulk", "Bwd Avg Packets/Bulk", "Bwd Avg Bulk Rate",
	"Subflow Fwd Packets", "Subflow Fwd Bytes", "Subflow Bwd Packets", "Subflow Bwd Bytes",
	"Init_Win_bytes_forward", "Init_Win_bytes_backward", "act_data_pkt_fwd", "min_seg_size_forward",
	"Active Mean", "Active Std", "Active Max", "Active Min", "Idle Mean", "Idle Std", "Idle Max", "Idle Min",
}

// Features describes a flow. Every value is finite: a rate over no time is 0.
func Features(e *Entry[Stats]) [len(Columns)]float64 {
	per := func(amount, of float64) float64 {
		if of == 0 {
			return 0
		}
		return amount / of
	}
	s := e.Note
	s.endActivity()
	f, b, seconds, subflows := &s.sides[Client], &s.sides[Server], e.End.Sub(e.Start).Seconds(), float64(s.subflows)
	window := func(side *direction) float64 {
		if e.Proto != packet.TCP || side.sizes.count == 0 {
			return -1
		}
		return float64(side.window)
	}
	flag := func(bit int) float64 { return float64(s.flags[bit]) }
	return [...]float64{
		microseconds(e.End.Sub(e.Start)), f.sizes.count, b.sizes.count, f.sizes.sum, b.sizes.sum,
		f.sizes.most, f.sizes.least, f.sizes.mean, f.sizes.deviation(),
		b.sizes.most, b.sizes.least, b.sizes.mean, b.sizes.deviation(),
		per(s.sizes.sum, seconds), per(s.sizes.count, seconds), s.gaps.mean, s.gaps.deviation(), s.gaps.most, s.gaps.least,
		f.gaps.sum, f.gaps.mean, f.gaps.deviation(), f.gaps.most, f.gaps.least,
		b.gaps.sum, b.gaps.mean, b.gaps.deviation(), b.gaps.most, b.gaps.least,
		float64(f.push), float64(b.push), float64(f.urgent), float64(b.urgent), float64(f.headers), float64(b.headers), per(f.sizes.count, seconds), per(b.sizes.count, seconds),
		s.sizes.least, s.sizes.most, s.sizes.mean, s.sizes.deviation(), s.sizes.variance(),
		flag(0), flag(1), flag(2), flag(3), flag(4), flag(5), flag(7), flag(6),
		per(b.sizes.count, f.sizes.count), s.sizes.mean, f.sizes.mean, b.sizes.mean,
		per(f.bulk.bytes, f.bulk.count), per(f.bulk.packets, f.bulk.count), per(f.bulk.bytes, f.bulk.seconds),
		per(b.bulk.bytes, b.bulk.count), per(b.bulk.packets, b.bulk.count), per(b.bulk.bytes, b.bulk.seconds),
		f.sizes.count / subflows, f.sizes.sum / subflows, b.sizes.count / subflows, b.sizes.sum / subflows,
		window(f), window(b), float64(f.data), float64(f.leastHeader),
		s.active.mean, s.active.deviation(), s.active.most, s.active.least, s.idle.mean, s.idle.deviation(), s.idle.most, s.idle.least,
	}
}
