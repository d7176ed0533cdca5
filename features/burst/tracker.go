package burst

import (
	"slices"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/spectrum"
	"github.com/hark/hark/features/vec"
)

// MaxSignals is how many signals of one input are followed at once.
const MaxSignals = 32

const (
	// A signal is sought where one bin, or the mean of wideBins, stands this far above the floor in a
	// group. Noise does so about once in ten million tries.
	narrowTrigger, wideTrigger = 4.5, 1.9
	wideBins                   = 16

	// A burst ends after pauseRows without it. A narrow one may be on-off keyed, and is given keyedPause seconds.
	pauseRows  = 3
	keyedPause = 0.012
	narrowHz   = 16e3
	// Keying spreads a tone to four times a narrow signal's width, but to no more than toneHz however coarse the bins.
	// The tones of FSK span four times that.
	toneHz = 200e3

	// A signal that does not stop is cut into slices of these many seconds: if it is wide, if it is narrow,
	// and if it is keyed.
	sliceSeconds, narrowSliceSeconds, keyedSliceSeconds = 0.1, 0.5, 2.0

	// clippingPower is the mean power, of full scale, at which a converter makes harmonics.
	clippingPower = 0.35
)

// tracker finds signals in the spectrogram and follows them until they end.
type tracker struct {
	tracks, spare        []*track
	row                  int64 // the next
	rowSeconds           float64
	narrowBins, toneBins int
	clips                bool

	white    [rowsPerGroup][]float32
	mean     []float32
	unplaced []float32 // mean, with the bins that are accounted for set to the floor
	halves   []float32 // its sums over half of wideBins
}

func (k *tracker) reset(bins int, rateHz float64, clips bool) {
	k.row, k.rowSeconds, k.clips = 0, float64(framesPerRow*bins)/rateHz, clips
	k.narrowBins = max(int(narrowHz/rateHz*float64(bins)), 6)
	k.toneBins = min(4*k.narrowBins, max(int(toneHz/rateHz*float64(bins)), k.narrowBins))
	k.mean, k.unplaced = dsp.Resize(k.mean, bins), dsp.Resize(k.unplaced, bins)
	for i := range k.white {
		k.white[i] = dsp.Resize(k.white[i], bins)
	}
}

// take handles one group, hands each track that ends to done, and returns how many it had no room for.
func (k *tracker) take(rows *[rowsPerGroup][]float32, floor *spectrum.Floor, record uint64, done func(*track) bool) uint64 {
	var gains [rowsPerGroup]float32
	clear(k.mean)
	for i, row := range rows {
		gains[i] = floor.Whiten(k.white[i], row)
		vec.Axpy(k.mean, 1.0/rowsPerGroup, k.white[i])
	}
	missed := k.seek(record)
	for i, row := range rows {
		if len(k.tracks) > 0 {
			k.follow(k.white[i], gains[i], k.clips && vec.Sum(row) > clippingPower, record, done)
			k.retire(record, done)
		}
		k.row++
	}
	k.tidy()
	return missed
}

// seek starts a track on each signal that has none, the strongest first.
func (k *tracker) seek(record uint64) (missed uint64) {
	copy(k.unplaced, k.mean)
	for _, t := range k.tracks {
		k.place(t.lo, t.hi)
	}
	for range 2 * MaxSignals {
		seed := k.trigger()
		if seed < 0 {
			break
		}
		lo, peak, hi := extent(k.mean, seed, 1)
		k.place(lo, hi)
		// A signal's skirt leads uphill to the signal.
		if slices.ContainsFunc(k.tracks, func(t *track) bool { return t.lo <= peak && peak < t.hi }) {
			continue
		}
		if len(k.tracks) == MaxSignals {
			return 1
		}
		k.begin(record).setBand(lo, peak, hi)
	}
	return 0
}

func (k *tracker) place(lo, hi int) { vec.Fill(k.unplaced[lo:hi], 1) }

// trigger returns a bin that stands out of the noise, or -1.
func (k *tracker) trigger() int {
	if dsp.Max(k.unplaced) > narrowTrigger {
		return dsp.Peak(k.unplaced)
	}
	const half = wideBins / 2
	k.halves = dsp.Resize(k.halves, len(k.unplaced)/half)
	dsp.SumRuns(k.halves, k.unplaced, half)
	for i := range len(k.halves) - 1 {
		if k.halves[i]+k.halves[i+1] > wideTrigger*wideBins {
			return i*half + dsp.Peak(k.unplaced[i*half:][:wideBins])
		}
	}
	return -1
}

func (k *tracker) begin(record uint64) *track {
	if len(k.spare) == 0 {
		k.spare = append(k.spare, new(track))
	}
	t := k.spare[len(k.spare)-1]
	k.spare, k.tracks = k.spare[:len(k.spare)-1], append(k.tracks, t)
	*t = track{born: k.row, last: k.row, record: record, sum: dsp.Resize(t.sum, len(k.mean))}
	clear(t.sum)
	return t
}

// follow decides which tracks are on in a row.
func (k *tracker) follow(row []float32, gain float32, clipped bool, record uint64, done func(*track) bool) {
	var strongest *track
	for _, t := range k.tracks {
		t.now = vec.Sum(row[t.lo:t.hi]) / float32(t.width())
		if t.now < max(t.threshold, t.level/50) {
			t.now = 0
			continue
		}
		if t.hotRows > 0 && t.last < k.row-1 {
			k.resume(t, record, done)
		}
		if t.hotRows == 0 {
			t.first = k.row
		}
		t.last, t.gain = k.row, t.gain+gain
		t.hotRows++
		t.level += (t.now - t.level) / float32(t.hotRows)
		vec.Axpy(t.sum, 1, row)
		if strongest == nil || t.level > strongest.level {
			strongest = t
		}
	}
	for _, t := range k.tracks {
		if t.now > 0 && t != strongest && k.shadows(strongest, t, clipped) {
			t.shadowed++
		}
	}
}

// resume takes a track that is on again after a pause. If a whole packet came before, the track starts afresh.
// It asks at the first pause, and at the first long one, since a weak signal misses single rows.
func (k *tracker) resume(t *track, record uint64, done func(*track) bool) {
	long := k.row-t.last > pauseRows
	if (t.pauses == 0 || long && !t.pausedLong) && k.endAsPacket(*t, done) {
		t.refit()
		t.awaitNext(k.row, record)
		return
	}
	t.pauses++
	t.pausedLong = t.pausedLong || long
}

// shadows reports whether weak may be a harmonic, an image or the key clicks of strong.
func (k *tracker) shadows(strong, weak *track, clipped bool) bool {
	ratio, together := strong.level/weak.level, max(strong.born-weak.born, weak.born-strong.born) <= rowsPerGroup
	switch {
	case min(strong.lo, weak.lo) == 0 && max(strong.hi, weak.hi) == len(k.mean) && together && k.narrow(strong):
		return true // one signal at the band's edge shows at both
	case clipped:
		return ratio > 2
	case k.narrow(strong) && (together || strong.pauses > 2):
		return ratio > 10
	default:
		return together && ratio > 100
	}
}

// narrow reports whether a track could be a keyed carrier. Short pulses spread a carrier wider.
func (k *tracker) narrow(t *track) bool {
	return t.width() <= k.narrowBins || t.width() <= k.toneBins && (t.peaked() || t.hotRows <= 2*(t.pauses+1))
}

// retire ends the tracks that have fallen silent, and slices those that go on too long.
func (k *tracker) retire(record uint64, done func(*track) bool) {
	for _, t := range k.tracks {
		pause, longest := int64(pauseRows), sliceSeconds
		if k.narrow(t) {
			pause, longest = max(pause, int64(keyedPause/k.rowSeconds)+1), narrowSliceSeconds
			if t.pauses > 2 {
				longest = keyedSliceSeconds
			}
		}
		switch {
		case t.ended:
		case k.row-t.last >= pause:
			// No signal is sought until the next group, and the next packet may begin before that.
			if k.end(t, done) && pause == pauseRows {
				t.awaitNext(k.row, record)
			}
		case t.now > 0 && t.hotRows >= 32 && float64(k.row+1-t.first)*k.rowSeconds >= longest:
			t.sliced = true
			k.end(t, done)
			clear(t.sum)
			*t = track{lo: t.lo, hi: t.hi, peak: t.peak, threshold: t.threshold, sum: t.sum, level: t.level,
				born: t.born, last: k.row, record: t.record, continues: true}
		}
	}
	k.sweepUp()
}

// end reports whether the track made a burst of its own.
func (k *tracker) end(t *track, done func(*track) bool) bool {
	t.refit()
	wanted := !t.ended && t.real(k.unplaced)
	t.ended = true
	if !wanted {
		return false
	}
	whole, parts := k.tonesWith(t)
	// Packets on neighbouring channels may come and go together too.
	if parts != nil && k.endAsPacket(*t, done) {
		return true
	}
	if parts == nil || !done(&whole) {
		return done(t)
	}
	for _, part := range parts {
		part.ended = true
	}
	return false
}

// endAsPacket hands a track over if it holds a whole packet. Only its samples can tell that from a pulse of a
// keyed signal, a tone of FSK, or a burst that has faded.
func (k *tracker) endAsPacket(t track, done func(*track) bool) bool {
	t.onlyIfPacket = true
	t.refit()
	return t.real(k.unplaced) && done(&t)
}

// tonesWith returns the tracks that came and went with t, and all as one, if they could be the tones and sidebands of FSK.
func (k *tracker) tonesWith(t *track) (whole track, parts []*track) {
	whole = *t
	strongest, second := t.power(), float32(0)
	for _, other := range k.tracks {
		if !other.ended && k.together(t, other) {
			whole.lo, whole.hi, whole.tones = min(whole.lo, other.lo), max(whole.hi, other.hi), true
			strongest, second = max(strongest, other.power()), max(second, min(strongest, other.power()))
			whole.first, whole.last = min(whole.first, other.first), max(whole.last, other.last)
			parts = append(parts, other)
		}
	}
	if second < strongest/4 {
		return whole, nil
	}
	return whole, parts
}

// together reports whether two tracks are narrow and near, and began and ended at about the same time.
func (k *tracker) together(a, b *track) bool {
	slack := min(max(int64(keyedPause/k.rowSeconds), rowsPerGroup), (a.last-a.first)/4+rowsPerGroup)
	return b.hotRows > 0 && max(a.first-b.first, b.first-a.first, a.last-b.last, b.last-a.last) <= slack &&
		max(a.width(), b.width()) <= k.toneBins && max(a.hi-b.lo, b.hi-a.lo) <= 4*k.toneBins
}

func (k *tracker) endAll(done func(*track) bool) {
	for _, t := range k.tracks {
		t.cut = t.last >= k.row-1
		k.end(t, done)
	}
	k.sweepUp()
}

// tidy refits the tracks, ever more seldom as they age, and joins those that turn out to be one signal.
func (k *tracker) tidy() {
	for _, t := range k.tracks {
		if age := (k.row - t.born) / rowsPerGroup; age > 1 && age&(age-1) == 0 {
			t.refit()
		}
		t.ended = t.hotRows == 0 && t.silentFrom > 0
	}
	for i, older := range k.tracks {
		for _, younger := range k.tracks[i+1:] {
			if !older.ended && older.lo <= younger.peak && younger.peak < older.hi && younger.lo <= older.peak && older.peak < younger.hi {
				younger.ended = true
			}
		}
	}
	k.sweepUp()
}

func (k *tracker) sweepUp() {
	k.tracks = slices.DeleteFunc(k.tracks, func(t *track) bool {
		if t.ended {
			k.spare = append(k.spare, t)
		}
		return t.ended
	})
}
