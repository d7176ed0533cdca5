package host

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

func scenario(t testing.TB, name string, seconds float64) []packet.Packet {
	s, err := sim.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	s.Seconds = seconds
	source, _, err := s.Open(1)
	if err != nil {
		t.Fatal(err)
	}
	var decoder packet.Decoder
	var rows packet.Rows
	if err := capture.Each(source, func(r *capture.Record) error { decoder.Decode(&rows, r, uint64(len(rows.Packets)+1)); return nil }); err != nil {
		t.Fatal(err)
	}
	return rows.Packets
}

// tracked is a monitor behind its own tracker.
type tracked struct {
	*Monitor
	tracker *flow.Tracker
	steps   []flow.Step
	endings []flow.Ending
}

func newTracked(options Options) *tracked {
	return &tracked{Monitor: NewMonitor(options), tracker: flow.NewTracker(FlowLimits)}
}

func (m *tracked) observe(packets ...packet.Packet) {
	m.steps = slices.Grow(m.steps[:0], len(packets))[:len(packets)]
	m.tracker.Track(m.steps, packets)
	m.Observe(packets, m.steps)
}

// watch runs a monitor over packets in windows of 100 ms, and shows it each row's features.
func watch(m *tracked, packets []packet.Packet, see func([]float32)) {
	for end := packets[0].Time; len(packets) > 0; {
		end = end.Add(100 * time.Millisecond)
		n, _ := slices.BinarySearchFunc(packets, end, func(p packet.Packet, end capture.Time) int { return int(p.Time - end) })
		m.observe(packets[:n]...)
		packets = packets[n:]
		targets, sources := m.Targets(end, len(packets) == 0), m.Sources(end, len(packets) == 0, nil)
		for i := range targets {
			see(targets[i].Features[:])
		}
		for i := range sources {
			see(sources[i].Features[:])
		}
		m.endings = m.tracker.Expire(m.endings[:0], end, false)
		m.Expire(end, m.endings)
	}
}

func TestFeaturesIgnoreTheClockAndTheAddresses(t *testing.T) {
	packets := scenario(t, "home", 105)
	features := func() (all []float32) {
		watch(newTracked(Options{}), packets, func(row []float32) { all = append(all, row...) })
		return all
	}
	before := features()
	for i := range packets {
		packets[i].Time = packets[i].Time.Add(1234567891234567)
	}
	if len(before) < 100*SourceWidth || !slices.Equal(before, features()) {
		t.Error("shifting the time changed a feature")
	}
	// Other addresses meet other keys at admission, which may cost a row a packet or two.
	for i := range packets {
		packets[i].Src.Lo, packets[i].Dst.Lo = packets[i].Src.Lo^0x5500, packets[i].Dst.Lo^0x5500
	}
	after, moved := features(), 0
	for i := range min(len(before), len(after)) {
		if math.Abs(float64(before[i]-after[i])) > 0.1 {
			moved++
		}
	}
	if len(before) != len(after) || moved > len(before)/100 {
		t.Errorf("other addresses moved %d of %d values", moved, len(before))
	}
}

func TestObservingAllocatesNothingPerPacket(t *testing.T) {
	for name, seconds := range map[string]float64{"bench-mixed": 20, "bench-flood": 0.25} {
		packets, m := scenario(t, name, seconds), newTracked(Options{Meter: new(Meter)})
		watch(m, packets, func([]float32) {}) // grows the tables
		for i := range packets {
			packets[i].Time = packets[i].Time.Add(time.Duration(seconds * 1e9))
		}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		watch(m, packets, func([]float32) {})
		runtime.ReadMemStats(&after)
		if after.Mallocs-before.Mallocs > uint64(len(packets)/500) {
			t.Errorf("%s: %d allocations for %d packets", name, after.Mallocs-before.Mallocs, len(packets))
		}
	}
}

// hostile is a packet of random fields among a few hosts and ports.
func hostile(random *rand.Rand, now capture.Time, number uint64) packet.Packet {
	ports := [...]uint16{0, 21, 22, 53, 80, 143, 443, 8 << 8, 3<<8 | 3, uint16(random.Uint32())}
	p := packet.Packet{
		Time: now, Number: number, Src: addr(10<<24 + random.IntN(3)), Dst: addr((10+random.IntN(2))<<24 + random.IntN(40)),
		SrcPort: ports[random.IntN(len(ports))], DstPort: ports[random.IntN(len(ports))], Flags: packet.Flags(random.Uint32() & random.Uint32()),
		Proto: [...]packet.Proto{packet.TCP, packet.TCP, packet.UDP, packet.ICMP, packet.ICMPv6, packet.ARP, 99}[random.IntN(7)],
		Seq:   uint32(random.IntN(3)), Ack: uint32(random.IntN(3)), Payload: uint32(random.IntN(3) << random.IntN(18)), Web: packet.Web(random.IntN(6)),
		Header: uint8(8 + 4*random.IntN(9)),
	}
	if random.IntN(8) == 0 {
		p.Fragment = packet.Fragment(random.IntN(3))
	}
	if random.IntN(2) == 0 {
		p.Src, p.Dst = p.Dst, p.Src
	}
	return p
}

func FuzzMonitor(f *testing.F) {
	f.Add(uint64(1), uint16(50))
	f.Add(uint64(2), uint16(40_000))
	f.Fuzz(func(t *testing.T, seed uint64, microseconds uint16) {
		random, packets := rand.New(rand.NewPCG(seed, 0)), make([]packet.Packet, 40_000)
		for i := range packets {
			packets[i] = hostile(random, capture.Time(1e18+i*int(microseconds)*1000), uint64(i+1))
		}
		watch(newTracked(Options{Meter: new(Meter)}), packets, func(row []float32) {
			if slices.ContainsFunc(row, func(x float32) bool { return !(x >= 0 && x < 10) }) {
				t.Fatalf("a feature is out of range: %v", row)
			}
		})
	})
}

// TestFullTablesFitTheirMemory fills every table at once, and each entry to the brim.
func TestFullTablesFitTheirMemory(t *testing.T) {
	m, number := newTracked(Options{}), uint64(0)
	send := func(p packet.Packet) {
		number++
		p.Time, p.Number = 1e18, number
		m.observe(p)
	}
	for i := range MaxSources + 1000 {
		for j := range mostContacts + 2 {
			send(packet.Packet{Src: addr(20<<24 + i), Dst: addr(30<<24 + (i*mostContacts+j)/200<<8), DstPort: uint16(2000 + j), SrcPort: 2000, Proto: packet.UDP})
		}
	}
	for i := range FlowLimits.Flows + 1000 {
		p := packet.Packet{Src: addr(10<<24 + i/mostGuesses), Dst: addr(40 << 24), SrcPort: uint16(i), DstPort: 22, Proto: packet.TCP, Header: 20, Flags: packet.SYN}
		send(p)
		p.Flags, p.Seq, p.Payload = packet.ACK, 1, 100
		send(p)
		p.Seq += p.Payload
		send(p)
	}
	var both, monitor runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&both)
	m.tracker = nil
	runtime.GC()
	runtime.ReadMemStats(&monitor)
	counts := m.Counts()
	t.Logf("%d MB, %d MB with the tracker, %+v", monitor.HeapAlloc>>20, both.HeapAlloc>>20, counts)
	if counts.ActiveFlows != FlowLimits.Flows || len(m.probers.entries) != MaxSources || len(m.targets.entries) != MaxTargets || len(m.guessers.entries) != MaxDevices {
		t.Error("a table is not full")
	}
	if monitor.HeapAlloc > 110<<20 || both.HeapAlloc > 135<<20 {
		t.Error("want under 110 MB and 135 MB, which leave the other detectors and the garbage room in a heap of 190 MB")
	}
}

func BenchmarkMonitor(b *testing.B) {
	for _, c := range []struct {
		name    string
		seconds float64
	}{{"bench-mixed", 60}, {"bench-flood", 0.6}} {
		b.Run(c.name, func(b *testing.B) {
			packets := scenario(b, c.name, c.seconds)
			for b.Loop() {
				watch(newTracked(Options{}), packets, func([]float32) {})
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(packets)), "ns/packet")
		})
	}
}
