package botnet

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/features/host"
	"github.com/hark/hark/features/packet"
)

func TestClassMatchesSourceAndActivity(t *testing.T) {
	row := &host.Source{Addr: packet.AddrFrom(netip.MustParseAddr("fd00::7")), Activity: host.Pings}
	for _, c := range []struct{ kind, source, want string }{
		{"sweep", "fd00::7", "sweep"}, {"sweep", "fd00::/64", "sweep"}, {"sweep", "fd00::8", "clear"}, {"brute-force", "", "clear"}, {"swep", "", "swep"},
	} {
		if got := Class(row, 15, 25, []truth.Label{{Detector: Name, Kind: c.kind, Source: c.source, Start: 10, End: 20}}); got != c.want {
			t.Errorf("%v gives %s", c, got)
		}
	}
}

func TestTheShippedVotersAreThePapersThree(t *testing.T) {
	d := New(model.Slot.Load)
	if err := d.loadVoters(); err != nil {
		t.Fatal(err)
	}
	if got := d.spell(&ballot{voters: len(d.voters)}); got != "nb clear, knn clear, svm clear" || len(Slot.Shipped) > 500_000 {
		t.Errorf("%q in %d bytes", got, len(Slot.Shipped))
	}
}

func TestAVoteThatIsSparedCouldNotHaveCarried(t *testing.T) {
	d := New(model.Slot.Load)
	if err := d.loadVoters(); err != nil {
		t.Fatal(err)
	}
	random, spared := rand.New(rand.NewPCG(1, 2)), 0
	const rows = 500
	for range rows {
		// A port scan, weakened at random.
		row := host.Source{Activity: host.TCPProbes}
		for name, value := range map[string]float32{
			"over_tcp": 1, "acts_10s": 3, "acts_1m": 3, "acts_1h": 3, "targets": 1.8, "services": 1, "top_host": 1, "low_service": 0.5, "tries": 0.3, "pace": 3.4,
		} {
			row.Features[slices.Index(Slot.Features, name)] = value
		}
		for i := range row.Features {
			row.Features[i] = []float32{row.Features[i], row.Features[i], row.Features[i], random.Float32()}[random.IntN(4)]
		}
		if got, want := d.poll(&row, false), d.poll(&row, true); got != want {
			spared++
			if got.attackVotes > 0 || 2*want.attackVotes > want.voters {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	}
	if spared == 0 || spared == rows {
		t.Errorf("%d of %d rows spared a vote", spared, rows)
	}
}
