package radio

import (
	"math"
	"math/bits"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// probers counts the random addresses that have probed lately, by linear counting (Whang and others, 1990), so
// that they take no room in a table. It is good to about 30,000.
type probers struct {
	seen    [2][64]uint64 // this half minute and the one before
	started capture.Time
}

func (p *probers) add(address packet.MAC) {
	hash := uint64(address) * 0x9e3779b97f4a7c15
	bit := (hash ^ hash>>32) * 0x9e3779b97f4a7c15 >> 52
	p.seen[0][bit/64] |= 1 << (bit % 64)
}

func (p *probers) age(now capture.Time) {
	if now.Sub(p.started) >= 30*time.Second {
		p.seen[1], p.seen[0], p.started = p.seen[0], [64]uint64{}, now
	}
}

func (p *probers) count() int {
	const size = 64 * 64
	free := size
	for i, word := range &p.seen[0] {
		free -= bits.OnesCount64(word | p.seen[1][i])
	}
	return int(math.Round(size * math.Log(size/float64(max(free, 1)))))
}
