package traffic

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"

	"github.com/hark/hark/capture"
)

const start = capture.Time(1e18)

func play(t *testing.T, scene Scene, seed uint64, length time.Duration) []capture.Record {
	t.Helper()
	source, _, err := scene.Play(seed, start, length)
	if err != nil {
		t.Fatal(err)
	}
	records, err := capture.Collect(source)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func everything() (scene Scene) {
	for _, a := range []Actor{{From: "10.0.0.0/24", To: "0.0.0.0/0", Ports: "9000", Rate: 20}, {From: "fd00::/64", To: "2001:db8::1", Ports: "9000", Rate: 20}} {
		a.FromPorts = "50000-50999"
		for _, proto := range []string{"tcp", "udp", "ping", "pong", "unreachable"} {
			scene.Packets = append(scene.Packets, Packets{Actor: a, Proto: proto, Flags: "S", Size: [2]int{4, 41}, Answered: 0.4, Refused: 0.3, AnswerSize: [2]int{0, 9}})
		}
		scene.Sessions = append(scene.Sessions, Sessions{Actor: a, Talk: "http", Turns: [2]int{0, 2}, Response: [2]int{1, 5000}, Ignored: 0.2, Drips: 1})
	}
	scene.Packets = append(scene.Packets, Packets{Actor: Actor{From: "10.0.0.1", To: "10.0.0.0/28", Rate: 20}, Proto: "arp", Answered: 0.5})
	return scene
}

func TestGopacketReadsEveryFrameAndItsChecksums(t *testing.T) {
	records := play(t, everything(), 1, 3*time.Second)
	if len(records) < 1000 || !slices.IsSortedFunc(records, func(a, b capture.Record) int { return int(a.Time - b.Time) }) {
		t.Fatalf("%d records, or not in order", len(records))
	}
	for _, record := range records {
		p := gopacket.NewPacket(record.Data, layers.LayerTypeEthernet, gopacket.Default)
		for _, layer := range p.Layers() {
			if transport, ok := layer.(interface {
				SetNetworkLayerForChecksum(gopacket.NetworkLayer) error
			}); ok {
				if err := transport.SetNetworkLayerForChecksum(p.NetworkLayer()); err != nil {
					t.Fatal(err)
				}
			}
		}
		err, mismatches := p.VerifyChecksums()
		if p.ErrorLayer() != nil || p.Metadata().Truncated || err != nil || len(mismatches) > 0 || int(record.Length) != len(record.Data) {
			t.Fatalf("%v %v %v", p, err, mismatches)
		}
	}
}

func TestASeedGivesItsBytesAndASnaplenCutsThem(t *testing.T) {
	scene := everything()
	whole, other := play(t, scene, 1, time.Second), play(t, scene, 2, time.Second)
	scene.Snaplen = 60
	cutFrom := func(cut, w capture.Record) bool {
		return cut.Time == w.Time && cut.Length == w.Length && bytes.Equal(cut.Data, w.Data[:min(len(w.Data), 60)])
	}
	if cut := play(t, scene, 1, time.Second); !slices.EqualFunc(cut, whole, cutFrom) || slices.EqualFunc(cut, other, cutFrom) {
		t.Error("the cut frames are not those of their seed")
	}
}

func TestAWalkTriesEachPairOnce(t *testing.T) {
	for _, order := range []string{"sequence", "shuffle"} {
		seen := map[string]bool{}
		records := play(t, Scene{Packets: []Packets{{Actor: Actor{From: "10.0.0.1", To: "10.1.0.0/28", Ports: "20-29,80", Order: order, Rate: 1000}}}}, 1, time.Hour)
		for _, r := range records {
			seen[string(r.Data[30:34])+string(r.Data[36:38])] = true
		}
		if len(records) != 16*11 || len(seen) != 16*11 {
			t.Errorf("%s: %d packets to %d pairs", order, len(records), len(seen))
		}
	}
}

func TestFragmentsAddUp(t *testing.T) {
	total := 0
	for _, r := range play(t, Scene{Packets: []Packets{{Actor: Actor{From: "10.0.0.1", To: "10.0.0.2", Rate: 1, Limit: 1}, Size: [2]int{4000, 4000}}}}, 1, time.Second) {
		ip := gopacket.NewPacket(r.Data, layers.LayerTypeEthernet, gopacket.Default).NetworkLayer().(*layers.IPv4)
		if int(ip.FragOffset)*8 != total || ip.Length > 1500 {
			t.Errorf("a fragment of %d bytes at %d, after %d", ip.Length, ip.FragOffset*8, total)
		}
		total += len(ip.Payload)
	}
	if total != 4008 {
		t.Errorf("the fragments hold %d bytes", total)
	}
}

func TestMemoryDoesNotGrowWithTime(t *testing.T) {
	scene := everything()
	source, _, err := scene.Play(1, start, 5*time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if err := capture.Each(source, func(*capture.Record) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if p := source.(*player); len(p.frames.items)+len(p.tasks.items)+len(p.spare) > 100 {
		t.Errorf("room for %d frames and %d tasks", len(p.frames.items), len(p.tasks.items))
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for want, spoil := range map[string]func(*Packets){
		"rate must be": func(p *Packets) { p.Rate = 0 }, `"ten" is not an address`: func(p *Packets) { p.To = "ten" },
		"mix IPv4 and IPv6": func(p *Packets) { p.To = "::1" }, `"9-1" is not a port`: func(p *Packets) { p.Ports = "9-1" },
		"size and answer_size": func(p *Packets) { p.Size = [2]int{9, 1} }, "proto must be one of": func(p *Packets) { p.Proto = "smtp" },
		"flags must be": func(p *Packets) { p.Flags = "SXA" }, "mtu must be": func(p *Packets) { p.MTU = 3 },
	} {
		scene := Scene{Packets: []Packets{{Actor: Actor{From: "10.0.0.1", To: "10.0.0.2", Rate: 1}}}}
		spoil(&scene.Packets[0])
		if _, _, err := scene.Play(1, start, time.Second); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzActor(f *testing.F) {
	f.Add("10.0.0.0/8,10.1.1.1", "0.0.0.0/0", "80,1-9", 3, 2000, 28, "ping")
	f.Add("::/0", "::1/128", "0-65535", 0, 65000, 49, "tcp")
	f.Fuzz(func(t *testing.T, from, to, ports string, hosts, size, mtu int, proto string) {
		a := Actor{Label: "a/b", From: from, To: to, Ports: ports, Senders: hosts, Receivers: hosts, Order: "shuffle", Rate: 5}
		scene := Scene{Packets: []Packets{{Actor: a, Proto: proto, Size: [2]int{0, size}, MTU: mtu, Answered: 0.5}}, Sessions: []Sessions{{Actor: a}}}
		if source, _, err := scene.Play(1, start, time.Second); err == nil {
			if records, err := capture.Collect(source); err != nil || len(records) == 0 {
				t.Fatal(len(records), err)
			}
		}
	})
}
