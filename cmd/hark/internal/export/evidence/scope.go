package evidence

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/features/packet"
)

// facts are what decides whether a record belongs to an incident.
type facts struct {
	number        uint64
	time          capture.Time
	src, dst      packet.Addr
	lowHz, highHz float32
	mhz           uint16
	kind          capture.Kind
	radio, ip     bool
}

// describer pairs each record of a run, in order, with the rows that it was decoded to.
type describer struct {
	run           *detect.Run
	frame, packet int
}

// describe fills in facts that are zero. They are written in place, since copying them stalls the processor.
func (d *describer) describe(index int, f *facts) {
	record, frames, packets := &d.run.Records[index], d.run.Frames, d.run.Packets
	f.number, f.time, f.kind = d.run.First+uint64(index), record.Time, record.Kind
	if record.Body != nil {
		low, high := record.Body.Edges()
		f.lowHz, f.highHz = float32(low), float32(high)
		if survey := record.Survey(); survey != nil {
			f.mhz = survey.MHz
		}
		return
	}
	f.radio = record.Radio()
	for ; d.frame < len(frames) && frames[d.frame].Number <= f.number; d.frame++ {
		f.mhz = frames[d.frame].MHz
	}
	for ; d.packet < len(packets) && packets[d.packet].Number <= f.number; d.packet++ {
		f.src, f.dst, f.ip = packets[d.packet].Src, packets[d.packet].Dst, true
	}
}

// selector picks an incident's records: those in its scope, from a margin before its start to one after its end.
type selector struct {
	scope    detect.Scope
	host     subnet
	from, to capture.Time
	records  detect.Span
	surveys  bool
	// Where an incident names all its sources, what passes between them and the victim is the attack itself.
	sources []packet.Addr
	victim  subnet
}

func newSelector(incident *detect.Incident, margin time.Duration) selector {
	s := selector{
		scope: incident.Scope, host: newSubnet(incident.Scope.Host), records: incident.Records,
		from: incident.Start.Add(-margin), to: incident.End.Add(margin),
		surveys: incident.Scope.Radio && registry.KindOf(incident).Medium == detect.Energy,
	}
	if attack, overIP := AttackOf(incident); overIP && !attack.forged && len(attack.Sources) < listedSources {
		for _, source := range attack.Sources {
			s.sources = append(s.sources, packet.AddrFrom(source))
		}
		if attack.Victim.IsValid() {
			s.victim = attack.victim
		}
	}
	return s
}

// listedSources is the most sources that an incident names.
const listedSources = 12

// bystander reports whether a record that is in scope is known to be no part of the attack.
func (s *selector) bystander(f *facts) bool {
	between := func(a, b packet.Addr) bool { return s.victim.contains(b) && slices.Contains(s.sources, a) }
	return len(s.sources) > 0 && !between(f.src, f.dst) && !between(f.dst, f.src)
}

func (s *selector) wants(f *facts) bool {
	// The numbers still hold where the input's clock jumped during the incident.
	if (f.time < s.from || f.time > s.to) && (f.number < s.records.First || f.number > s.records.Last) {
		return false
	}
	switch scope := &s.scope; {
	case f.kind == capture.KindSurvey:
		return s.surveys && (scope.MHz == 0 || f.mhz == scope.MHz)
	case scope.Trace:
		return f.kind == capture.KindReading
	case scope.LowHz != 0 || scope.HighHz != 0:
		return f.lowHz < f.highHz && f.lowHz <= float32(scope.HighHz) && f.highHz >= float32(scope.LowHz)
	case scope.Host.IsValid() && (!f.ip || !s.host.contains(f.src) && !s.host.contains(f.dst)):
		return false
	case scope.Radio && !f.radio, scope.MHz != 0 && f.mhz != 0 && f.mhz != scope.MHz:
		return false
	default:
		return f.kind == capture.KindPacket
	}
}

// subnet is a prefix in the form that packet rows are quickest to compare with. The zero value holds every address.
type subnet struct{ base, mask packet.Addr }

func newSubnet(prefix netip.Prefix) subnet {
	free := uint(prefix.Addr().BitLen() - prefix.Bits())
	mask := packet.Addr{Hi: math.MaxUint64 << (max(free, 64) - 64), Lo: math.MaxUint64 << free}
	return subnet{packet.AddrFrom(prefix.Masked().Addr()), mask}
}

func (s subnet) contains(a packet.Addr) bool {
	return a.Lo&s.mask.Lo == s.base.Lo && a.Hi&s.mask.Hi == s.base.Hi
}
