package flow

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

const (
	syn, ack, fin, rst = packet.SYN, packet.ACK, packet.FIN, packet.RST
	epoch              = capture.Time(1e18)
)

func addr(n int) packet.Addr { return packet.Addr{Lo: 0xffff<<32 | 10<<24 | uint64(n)} }

// segment is a TCP packet between 10.0.0.1:40000 and 10.0.0.2:80, at a millisecond.
func segment(ms int, from Side, flags packet.Flags, seq, acked, payload uint32) packet.Packet {
	p := packet.Packet{
		Time: epoch.Add(time.Duration(ms) * time.Millisecond), Src: addr(1), Dst: addr(2), SrcPort: 40000, DstPort: 80,
		Proto: packet.TCP, Flags: flags, Seq: seq, Ack: acked, Payload: payload, Length: 40 + payload, Header: 20, Window: 1000,
	}
	if from == Server {
		p.Src, p.Dst, p.SrcPort, p.DstPort = p.Dst, p.Src, p.DstPort, p.SrcPort
	}
	return p
}

func handshake() []packet.Packet {
	return []packet.Packet{segment(0, Client, syn, 100, 0, 0), segment(1, Server, syn|ack, 500, 101, 0), segment(2, Client, ack, 101, 501, 0)}
}

// flowsOf tracks packets one by one.
func flowsOf(limits Limits, packets []packet.Packet) (flows []Entry[Stats]) {
	tracker, table := NewTracker(limits), NewTable(func(e *Entry[Stats]) { flows = append(flows, *e) })
	var steps [1]Step
	for i := range packets {
		table.End(tracker.Expire(nil, packets[i].Time, false))
		tracker.Track(steps[:], packets[i:i+1])
		if p := &packets[i]; p.Proto != packet.ARP {
			table.Count(p, &steps[0]).Note.Add(p, steps[0].From)
		}
	}
	table.End(tracker.Expire(nil, 0, true))
	return flows
}

func TestTCP(t *testing.T) {
	type want struct {
		packets               [2]uint64
		reason                Reason
		established, verified bool
	}
	for name, c := range map[string]struct {
		packets []packet.Packet
		flows   []want
	}{
		"the first FIN ends nothing": {append(handshake(), segment(3, Client, fin|ack, 101, 501, 0), segment(9000, Server, ack, 501, 102, 700),
			segment(9001, Server, fin|ack, 1201, 102, 0), segment(9002, Client, ack, 102, 1202, 0)), []want{{[2]uint64{4, 3}, Ended, true, true}}},
		"an RST ends it, and a SYN starts anew": {append(handshake(), segment(3, Server, rst, 501, 0, 0), segment(4, Client, syn, 9000, 0, 0)),
			[]want{{[2]uint64{2, 2}, Ended, true, true}, {[2]uint64{1, 0}, Flushed, false, false}}},
		"a repeated SYN is the same flow": {append(handshake(), segment(3, Client, syn, 100, 0, 0)), []want{{[2]uint64{3, 1}, Flushed, true, true}}},
		"from the SYN-ACK on":             {handshake()[1:], []want{{[2]uint64{1, 1}, Flushed, true, false}}},
		"from the server's data on": {[]packet.Packet{segment(0, Server, ack, 501, 101, 50), segment(1, Client, ack, 101, 551, 0)},
			[]want{{[2]uint64{1, 1}, Flushed, true, false}}},
		"a blind acknowledgement proves nothing": {append(handshake()[:2], segment(2, Client, ack, 101, 502, 0)), []want{{[2]uint64{2, 1}, Flushed, false, false}}},
		"heard one way":                          {slices.Delete(handshake(), 1, 2), []want{{[2]uint64{2, 0}, Flushed, true, false}}},
		"one segment again and again": {[]packet.Packet{segment(0, Client, ack, 7, 7, 100), segment(1, Client, ack, 7, 7, 100)},
			[]want{{[2]uint64{2, 0}, Flushed, false, false}}},
		"silence": {append(handshake(), segment(300_003, Client, ack, 101, 501, 0)),
			[]want{{[2]uint64{2, 1}, Timeout, true, true}, {[2]uint64{1, 0}, Flushed, false, false}}},
	} {
		var got []want
		for _, f := range flowsOf(StatsLimits, c.packets) {
			got = append(got, want{f.Packets, f.Reason, f.Established, f.Verified})
			if f.Client != addr(1) || f.ServerPort != 80 {
				t.Errorf("%s: the client is %v", name, f.Client)
			}
		}
		if !slices.Equal(got, c.flows) {
			t.Errorf("%s: got %v, want %v", name, got, c.flows)
		}
	}
}

func TestEchoesAndFragmentsJoinTheirFlow(t *testing.T) {
	ping := packet.Packet{Time: epoch, Src: addr(1), Dst: addr(2), Proto: packet.ICMP, SrcPort: 77, DstPort: 8 << 8, Fragment: packet.FirstFragment, Datagram: 5}
	rest := packet.Packet{Time: epoch, Src: addr(1), Dst: addr(2), Proto: packet.ICMP, Fragment: packet.LaterFragment, Datagram: 5}
	pong := packet.Packet{Time: epoch, Src: addr(2), Dst: addr(1), Proto: packet.ICMP, SrcPort: 77}
	orphan := rest
	orphan.Datagram++
	flows := flowsOf(StatsLimits, []packet.Packet{ping, rest, pong, orphan})
	if len(flows) != 2 || flows[0].Packets != [2]uint64{2, 1} || flows[1].Packets != [2]uint64{1, 0} {
		t.Errorf("got %d flows, the first of %v packets", len(flows), flows[0].Packets)
	}
}

func datagrams(t *rapid.T) []packet.Packet {
	now := epoch
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) packet.Packet {
		now = now.Add(time.Duration(rapid.SampledFrom([]int{0, 1, 1, 40, 900, 7000, 119_000}).Draw(t, "gap")) * time.Millisecond)
		size := rapid.Uint32Range(0, 1400).Draw(t, "size")
		return packet.Packet{
			Time: now, Src: addr(rapid.IntRange(1, 3).Draw(t, "src")), Dst: addr(rapid.IntRange(1, 3).Draw(t, "dst")), Proto: packet.UDP,
			SrcPort: rapid.Uint16Range(2000, 2002).Draw(t, "from"), DstPort: rapid.Uint16Range(2000, 2002).Draw(t, "to"), Payload: size, Length: size + 28,
		}
	}), 1, 300).Draw(t, "packets")
}

func TestAgainstAListOfFlows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packets := datagrams(t)
		var want []Flow
		for _, p := range packets {
			from := Client
			at := slices.IndexFunc(want, func(f Flow) bool {
				forward := f.Client == p.Src && f.Server == p.Dst && f.ClientPort == p.SrcPort && f.ServerPort == p.DstPort
				from = Client
				if !forward {
					from = Server
				}
				return p.Time.Sub(f.End) <= idleTimeout && (forward || f.Client == p.Dst && f.Server == p.Src && f.ClientPort == p.DstPort && f.ServerPort == p.SrcPort)
			})
			if at < 0 {
				at, from, want = len(want), Client, append(want, Flow{Client: p.Src, Server: p.Dst, ClientPort: p.SrcPort, ServerPort: p.DstPort, Start: p.Time})
			}
			want[at].End = p.Time
			want[at].Packets[from]++
			want[at].Bytes[from] += uint64(p.Length)
		}
		got := flowsOf(StatsLimits, packets)
		slices.SortFunc(got, func(a, b Entry[Stats]) int { return int(a.serial) - int(b.serial) })
		if !slices.EqualFunc(got, want, func(g Entry[Stats], w Flow) bool {
			return g.Client == w.Client && g.ServerPort == w.ServerPort && g.Start == w.Start && g.End == w.End && g.Packets == w.Packets && g.Bytes == w.Bytes
		}) {
			t.Fatalf("got %d flows, want %d, or they differ", len(got), len(want))
		}
	})
}

func forged(n int) packet.Packet {
	p := segment(10+n/1000, Client, syn, 1, 0, 0)
	p.Src = packet.Addr{Lo: 0xffff<<32 | uint64(uint32(n+1)*0x9e3779b1)}
	return p
}

func TestAFloodEvictsOnlyItsOwnFlowsWhateverTheHashKey(t *testing.T) {
	packets := handshake()
	for n := range 20_000 {
		packets = append(packets, forged(n))
	}
	packets = append(packets, segment(100, Client, ack, 101, 501, 10))
	for _, limits := range []Limits{{Flows: 2048, Unproven: 256}, {Flows: 512, Unproven: 4096}} {
		flows := flowsOf(limits, packets)
		at := slices.IndexFunc(flows, func(f Entry[Stats]) bool { return f.Client == addr(1) })
		if f := flows[at]; len(flows) != 20_001 || f.Packets != [2]uint64{3, 1} || !f.Verified || flows[0].Reason != Evicted {
			t.Errorf("%v: %d flows; the established one has %v packets", limits, len(flows), f.Packets)
		}
		if !slices.Equal(flows, flowsOf(limits, packets)) {
			t.Errorf("%v: a second table, with another key, gave other flows", limits)
		}
	}
}

// A tracker guesses slots before the packets ahead have opened, replaced and evicted flows, so many guesses are stale.
func TestStepsDoNotDependOnHowManyPacketsComeAtOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	packets := make([]packet.Packet, 60_000)
	for i := range packets {
		p := segment(i, Side(random.IntN(2)), []packet.Flags{syn, syn | ack, ack, ack, ack, fin | ack, rst}[random.IntN(7)], 1, 2, 0)
		p.SrcPort ^= uint16(random.IntN(1 << random.IntN(13)))
		packets[i] = p
	}
	for _, limits := range []Limits{{Flows: 2048, Unproven: 256}, {Flows: 512, Unproven: 4096}} {
		single, many := NewTracker(limits), NewTracker(limits)
		want, got := make([]Step, len(packets)), make([]Step, len(packets))
		for i := range packets {
			single.Track(want[i:], packets[i:i+1])
		}
		many.Track(got, packets)
		if !slices.Equal(got, want) {
			t.Errorf("%v: the steps differ", limits)
		}
		// A table that hears only the steps must hold the same flows as the tracker.
		table := NewTable[struct{}](nil)
		for i := range packets {
			table.Count(&packets[i], &got[i])
		}
		if table.Active != many.index.used || table.Evicted == 0 {
			t.Errorf("%v: the table has %d flows after %d evictions, and the tracker %d", limits, table.Active, table.Evicted, many.index.used)
		}
	}
}

func TestAConnectionFillsOneCacheLine(t *testing.T) {
	if size := unsafe.Sizeof(connection{}); size != 64 {
		t.Errorf("it has %d bytes", size)
	}
}

func BenchmarkForgedSources(b *testing.B) {
	tracker := NewTracker(Limits{Flows: 1 << 18, Unproven: 1 << 15})
	packets, steps := make([]packet.Packet, 1000), make([]Step, 1000)
	for n := 0; b.Loop(); n += len(packets) {
		for i := range packets {
			packets[i] = forged(n + i)
		}
		tracker.Track(steps, packets)
	}
}
