package host

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

func addr(n int) packet.Addr { return packet.Addr{Lo: 0xffff<<32 | uint64(n)} }

func TestSketchCountsAndMerges(t *testing.T) {
	for _, n := range []int{1, 3, 100, 1500, 40_000, 1_000_000} {
		var halves [2]Sketch
		for i := range n {
			halves[i%2].Add(addr(i))
			halves[0].Add(addr(i / 2))
		}
		halves[0].Merge(&halves[1])
		if got := halves[0].Count(); math.Abs(float64(got)-float64(n)) > 0.14*float64(n) {
			t.Errorf("%d addresses count as %d", n, got)
		}
	}
}

func TestTallyAgainstAMap(t *testing.T) {
	var tally tally
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Uint64(), 1, sampleSize).Draw(t, "values")
		counts, most := map[uint64]int{}, 0
		for _, value := range values {
			counts[value]++
			most = max(most, counts[value])
		}
		got := tally.count(len(values), func(i int) uint64 { return values[i] })
		if got.distinct != len(counts) || got.most != most || counts[values[got.top]] != most || got.of(values[0]) != counts[values[0]] {
			t.Fatalf("%d distinct and %d at most, want %d and %d", got.distinct, got.most, len(counts), most)
		}
	})
}

func TestASampleIsUniform(t *testing.T) {
	const n = 100_000
	var lane target
	for i := range uint32(n) {
		if s := lane.add(0, packet.Addr{}); s != nil {
			s.dst = i
		}
	}
	var quarters [4]int
	for _, s := range lane.samples {
		quarters[s.dst*4/n]++
	}
	for _, count := range quarters {
		if count < sampleSize/4-11 || count > sampleSize/4+11 {
			t.Fatalf("the quarters of the stream have %v samples", quarters)
		}
	}
}

func TestFadingFollowsEachHorizon(t *testing.T) {
	var f fading
	now := capture.Time(1e18)
	f.add(now, 1000, 500)
	f.add(now.Add(time.Minute), 0, 0)
	for i, want := range []float64{1000 * math.Exp(-6), 1000 / math.E, 1000 * math.Exp(-1.0/60)} {
		if math.Abs(float64(f.acts[i])-want) > 0.01 || f.goodShare(horizons[i]) != 0.5 {
			t.Errorf("over %v: %v acts, want %v", horizons[i], f.acts[i], want)
		}
	}
}

func TestAdmissionTakesTheFrequentAndTheTableKeepsTheWeighty(t *testing.T) {
	hosts := table[int]{limit: 16, reset: func(n *int) { *n = 0 }}
	d := admission{size: 64, sightings: 8, within: time.Second}
	p := &packet.Packet{Time: 1e18, Number: 1}
	for i := range 10_000 {
		hosts.admit(key{addr: addr(1000 + i)}, &d, p)
		if i%10 == 0 {
			hosts.admit(key{addr: addr(1)}, &d, p)
		}
	}
	if len(hosts.entries) != 1 || hosts.entries[0].key.addr != addr(1) {
		t.Fatalf("%d keys got in", len(hosts.entries))
	}
	hosts.entries[0].weight = 1
	for i := range 1000 {
		hosts.obtain(key{addr: addr(2 + i)}, p)
	}
	if hosts.find(key{addr: addr(1)}) == nil || len(hosts.entries) != 16 || hosts.evicted != 985 {
		t.Errorf("%d entries after %d evictions", len(hosts.entries), hosts.evicted)
	}
}

func TestTheMeterFindsTheBusiestAmongForgedSources(t *testing.T) {
	m := newTracked(Options{Meter: new(Meter)})
	for i := range 100_000 {
		p := packet.Packet{Time: 1e18, Number: uint64(i + 1), Src: addr(1000 + i), Dst: addr(2), Proto: packet.UDP, DstPort: 9, Length: 100}
		if i%50 == 49 {
			p.Src = addr(1)
		}
		m.observe(p)
	}
	none := func(packet.Addr) bool { return false }
	r := m.ReadMeter(3, none, none)
	if r.Senders[0].Key != addr(1) || r.Senders[0].Packets < 1990 || r.Receivers[0].Bytes != 1e7 || r.Receivers[0].Peers() < 1000 || r.Flows[0].Client != addr(1) {
		t.Errorf("the busiest sender is %v with %d packets", r.Senders[0].Key, r.Senders[0].Packets)
	}
	r = m.ReadMeter(3, none, none)
	if r.Packets != 0 || len(r.Senders) != 0 {
		t.Error("a reading did not empty the meter")
	}
}

func TestATableAgainstAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	hosts, want := table[int]{limit: 64, reset: func(*int) {}}, map[key]*entry[int]{}
	for range 20_000 {
		k := key{addr(random.IntN(30)), random.Uint64N(2)}
		switch e := hosts.find(k); {
		case e != want[k]:
			t.Fatalf("%v is found as %v", k, e)
		case e == nil:
			want[k] = hosts.add(k)
		case random.IntN(4) == 0:
			hosts.remove(e)
			delete(want, k)
		}
	}
}
