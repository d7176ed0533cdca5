package burst

import (
	"math"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/vec"
)

// track follows one signal through the spectrogram. Its levels are multiples of the noise floor.
type track struct {
	lo, hi, peak int   // bins; hi is past the end
	first, last  int64 // rows in which it was on
	born         int64
	silentFrom   int64 // the row after the packet that it follows closely, or 0
	record       uint64
	threshold    float32 // the mean level over its bins that noise seldom reaches in one row

	sum        []float32 // the spectra of the rows in which it was on
	level      float32   // the mean over its bins in those rows
	gain       float32   // the sum of the floor's rise in those rows
	hotRows    int
	pauses     int
	pausedLong bool // for pauseRows or more
	shadowed   int  // rows in which a far stronger signal could have caused it

	now                    float32 // the level in the present row, or 0 if it is off
	continues, sliced, cut bool
	tones                  bool // it spans two tracks
	onlyIfPacket           bool // it has only paused
	ended                  bool
}

func (t *track) width() int { return t.hi - t.lo }

func (t *track) power() float32 { return t.level * float32(t.width()) }

// freedom is the number of independent values of noise in one row of the track. A Hann window makes
// neighbouring bins alike.
func (t *track) freedom() float64 { return framesPerRow * (float64(t.width())/1.94 + 0.4) }

func (t *track) setBand(lo, peak, hi int) {
	t.lo, t.peak, t.hi = lo, peak, hi
	// Wilson and Hilferty's approximation of the gamma distribution's quantile at 3.6 deviations.
	d := t.freedom()
	root := 1 - 1/(9*d) + 3.6/(3*math.Sqrt(d))
	t.threshold = float32(root * root * root)
}

// refit finds the track's bins again from all that it has seen.
func (t *track) refit() {
	if t.hotRows > 0 {
		peak := t.lo + dsp.Peak(t.sum[t.lo:t.hi])
		t.setBand(extent(t.sum, peak, float32(t.hotRows)))
		t.level = vec.Sum(t.sum[t.lo:t.hi]) / float32(t.width()*t.hotRows)
	}
}

// awaitNext keeps the band of a burst that has ended, for one that follows closely.
func (t *track) awaitNext(row int64, record uint64) {
	clear(t.sum)
	*t = track{lo: t.lo, hi: t.hi, peak: t.peak, threshold: t.threshold, sum: t.sum, now: t.now,
		born: row, last: row, silentFrom: t.last + 1, record: record}
}

// real reports whether the track is more than a fluke of the noise or a by-product of a stronger signal.
// It uses scratch, which is as long as a row.
func (t *track) real(scratch []float32) bool {
	if 10*t.shadowed >= 7*t.hotRows {
		return false
	}
	level := t.level
	if level < 4 { // the noise may have risen by too little for the floor to follow at once
		copy(scratch, t.sum)
		level /= max(dsp.Ranked(scratch, len(scratch)/3)/float32(t.hotRows), 1)
	}
	return float64(level-1)*math.Sqrt(t.freedom()*float64(t.hotRows)) > 16
}

// peaked reports whether much of the track's power lies in one bin, as a carrier's does.
func (t *track) peaked() bool { return t.sum[t.peak] > 0.2*t.level*float32(t.width()*t.hotRows) }

// surroundings is the level on the quieter side of the track, at least 1: what lies there lies under it too.
func (t *track) surroundings() float32 {
	const away, span = 4, 8
	side := func(lo int) float32 {
		if lo < 0 || lo+span > len(t.sum) {
			return math.MaxFloat32
		}
		return vec.Sum(t.sum[lo:lo+span]) / float32(span*t.hotRows)
	}
	if level := min(side(t.lo-away-span), side(t.hi+away)); level > 1 && level < t.level {
		return level
	}
	return 1
}

// extent returns the bins around seed that belong to one signal, and the strongest of them. It stops 15 dB
// below the top, at the noise, or in the valley before another signal.
func extent(levels []float32, seed int, noise float32) (lo, peak, hi int) {
	top := vec.Sum(levels[max(seed-1, 0):min(seed+2, len(levels))]) / 3
	walk := func(step int) int {
		edge, valley, lowest := seed, seed, top
		for edge+step >= 0 && edge+step < len(levels) {
			ahead := meanAhead(levels, edge, step)
			switch {
			case ahead < 1.6*noise || 30*ahead < top:
				return edge
			case ahead > 3*lowest && lowest < top/4:
				return valley
			case ahead < lowest:
				valley, lowest = edge, ahead
			}
			edge += step
			if ahead > top {
				top, lowest = ahead, ahead
			}
		}
		return edge
	}
	lo, hi = max(walk(-1)-1, 0), min(walk(1)+2, len(levels))
	return lo, lo + dsp.Peak(levels[lo:hi]), hi
}

// meanAhead is the mean of the four levels after a bin, or for a step of -1 before it. At the band's edge there are fewer.
func meanAhead(levels []float32, bin, step int) float32 {
	if far := bin + 4*step; far >= 0 && far < len(levels) {
		return (levels[bin+step] + levels[bin+2*step] + (levels[bin+3*step] + levels[far])) / 4
	}
	if step < 0 {
		return float32(mean(levels[:bin]))
	}
	return float32(mean(levels[bin+1:]))
}
