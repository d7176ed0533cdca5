package sweep

import (
	"fmt"
	"math"
	"slices"

	"github.com/hark/hark/capture"
)

// pass gathers the hops of one sweep, which hackrf_sweep writes out of order.
type pass struct {
	hops          []hop
	heard         map[float64]bool // by lowest frequency
	lowHz, highHz float64
	levels        int
	before        *capture.Sweep
	hopsBefore    int
}

// takes reports whether next belongs to this sweep.
func (p *pass) takes(next hop) bool {
	return len(p.hops) == 0 || !p.heard[next.lowHz] && math.Abs(next.stepHz/p.hops[0].stepHz-1) < 1e-3
}

func (p *pass) add(next hop) error {
	if len(p.hops) == 0 {
		*p = pass{hops: p.hops, before: p.before, hopsBefore: p.hopsBefore, heard: map[float64]bool{}, lowHz: next.lowHz}
	}
	p.hops, p.heard[next.lowHz] = append(p.hops, next), true
	p.lowHz, p.highHz = min(p.lowHz, next.lowHz), max(p.highHz, next.lowHz+float64(len(next.levels))*next.stepHz)
	if p.levels += len(next.levels); p.levels > 2*MaxBins || (p.highHz-p.lowHz)/next.stepHz > MaxBins {
		return fmt.Errorf("the sweep is past the limit of %d bins", MaxBins)
	}
	return nil
}

// complete reports whether the pass has as many hops as any before it and covers the last one's band. A live
// sweep then need not wait for the next to begin.
func (p *pass) complete() bool {
	b := p.before
	return b != nil && len(p.hops) == p.hopsBefore && p.lowHz == b.LowHz && math.Abs((p.highHz-p.lowHz)/b.StepHz-float64(len(b.PowerDB))) < 1
}

// finish places the hops by frequency and empties the pass. What no hop covered stays NaN.
func (p *pass) finish() capture.Record {
	stepHz := p.hops[0].stepHz
	if b := p.before; b != nil && b.StepHz == stepHz {
		// A sweep that lacks hops at either end is still a sweep of the same band.
		if highHz := b.LowHz + float64(len(b.PowerDB))*stepHz; b.LowHz <= p.lowHz && p.highHz <= highHz+stepHz/2 {
			p.lowHz, p.highHz = b.LowHz, highHz
		}
	}
	levels := slices.Repeat([]float32{float32(math.NaN())}, int(math.Round((p.highHz-p.lowHz)/stepHz)))
	start := p.hops[0].time
	for _, hop := range p.hops {
		start = min(start, hop.time)
		copy(levels[min(int(math.Round((hop.lowHz-p.lowHz)/stepHz)), len(levels)):], hop.levels)
	}
	p.hopsBefore = max(p.hopsBefore, len(p.hops))
	p.hops, p.before = p.hops[:0], &capture.Sweep{LowHz: p.lowHz, StepHz: stepHz, PowerDB: levels}
	return capture.Record{Kind: capture.KindSweep, Time: start, Length: uint32(4 * len(levels)), Sweep: p.before}
}
