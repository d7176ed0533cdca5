package evidence

import (
	"math"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
)

// Limits bound what a Recorder keeps.
type Limits struct {
	Ring        int           // bytes of recent records in memory
	PerIncident int           // bytes of evidence; up to a quarter goes to what came before the onset
	Margin      time.Duration // kept before an incident's start and after its end
}

// DefaultLimits leave most of the sensor's memory to the analysis.
var DefaultLimits = Limits{Ring: 32 << 20, PerIncident: 16 << 20, Margin: 5 * time.Second}

// chunkSize is the most bytes in a chunk, but for the item that passes it.
const chunkSize = 256 << 10

// Batch is evidence that waits to be stored.
type Batch struct {
	Chunks []*Chunk
	Shares []*Share
	// Partial holds the incidents that have missed records.
	Partial map[int64]bool
	Bytes   int
}

// Recorder keeps recent records, and gathers those of each open incident into a batch. It works in the
// time of the analysis, which never steps back.
type Recorder struct {
	// Room is the most bytes that a batch may hold. Past it, records are left out.
	Room      int
	limits    Limits
	ring      ring
	open      []*progress // by ID; bounded by the engine's cap on open incidents
	batch     Batch
	nextChunk int64
}

// progress is how far an incident's evidence has been gathered.
type progress struct {
	id       int64
	detected capture.Time
	wanted   selector
	through  uint64 // records up to this number have been looked at
	// Of bytes, those of bystanders may take half the incident's share, so that they leave room for the attack.
	bytes, bystanders int
	partial           bool
	// Its parts of the present batch; shares are by chunk.
	chunk  *Chunk
	shares map[int64]*Share
}

// NewRecorder returns a recorder that takes memory only as records arrive. Its chunks count from firstChunk.
func NewRecorder(limits Limits, firstChunk int64) *Recorder {
	r := &Recorder{Room: math.MaxInt, limits: limits, nextChunk: firstChunk}
	r.ring = ring{limit: limits.Ring, leaving: r.rescue}
	return r
}

// Observe copies a run into the ring. Stamp turns the engine's times into the input's.
func (r *Recorder) Observe(run *detect.Run, stamp func(capture.Time) capture.Time) {
	rows := describer{run: run}
	for i := range run.Records {
		record := &run.Records[i]
		rows.describe(i, r.ring.add(run.First+uint64(i), stamp(record.Time), record))
	}
}

// Follow takes an incident as it stands in the window that ends now, and gathers its records.
func (r *Recorder) Follow(incident *detect.Incident, now capture.Time) {
	at, known := slices.BinarySearchFunc(r.open, incident.ID, func(p *progress, id int64) int { return int(p.id - id) })
	if !known {
		r.open = slices.Insert(r.open, at, &progress{id: incident.ID, detected: now})
	}
	p := r.open[at]
	p.wanted = newSelector(incident, r.limits.Margin)
	ahead := p.detected.Sub(incident.Detected) // of the input's stamps
	p.wanted.from, p.wanted.to = p.wanted.from.Add(ahead), p.wanted.to.Add(ahead)
	if !known {
		onset := incident.Start.Add(ahead)
		p.through = r.leadIn(&p.wanted, onset)
		if r.ring.forgotten.number > 0 && r.ring.forgotten.time >= onset {
			r.miss(p)
		}
	}
	r.gather(p, &p.wanted, math.MaxUint64)
	if !incident.Open {
		r.open = slices.Delete(r.open, at, at+1)
	}
}

// Gather adds the new records of every open incident to the batch.
func (r *Recorder) Gather() {
	for _, p := range r.open {
		r.gather(p, &p.wanted, math.MaxUint64)
	}
}

// rescue keeps the records that are about to leave the ring for the open incidents in whose scope they lie.
// A slow attack is reported seldom, so its end may yet move past them.
func (r *Recorder) rescue(last uint64) {
	for _, p := range r.open {
		wanted := p.wanted
		wanted.to = math.MaxInt64
		r.gather(p, &wanted, last)
	}
}

// gather looks at the records up to number last, but leaves those past the incident's present end for later.
func (r *Recorder) gather(p *progress, wanted *selector, last uint64) {
	if p.bytes > r.limits.PerIncident {
		return
	}
	for e, item := range r.ring.after(p.through) {
		if e.number > last || e.time > wanted.to && e.number > wanted.records.Last {
			return
		}
		p.through = e.number
		if wanted.wants(&e.facts) {
			r.keep(p, e, item)
		}
	}
}

func (r *Recorder) keep(p *progress, e *entry, item []byte) {
	if p.wanted.bystander(&e.facts) {
		if p.bystanders+len(item) > r.limits.PerIncident/2 {
			r.miss(p)
			return
		}
		p.bystanders += len(item)
	}
	if e.chunk == 0 && r.batch.Bytes+len(item) > r.Room {
		r.miss(p)
		return
	}
	p.bytes += len(item)
	switch {
	case p.bytes > r.limits.PerIncident:
		r.miss(p)
	case e.chunk != 0:
		r.share(p, e)
	default:
		if p.chunk == nil || len(p.chunk.Data) >= chunkSize {
			p.chunk = &Chunk{ID: r.nextChunk, Incident: p.id}
			r.batch.Chunks = append(r.batch.Chunks, p.chunk)
			r.nextChunk++
		}
		e.chunk, e.slot = p.chunk.ID, int32(p.chunk.Records)
		p.chunk.Data = append(p.chunk.Data, item...)
		p.chunk.Records++
		r.batch.Bytes += len(item)
	}
}

func (r *Recorder) share(p *progress, e *entry) {
	share := p.shares[e.chunk]
	if share == nil {
		if p.shares == nil {
			p.shares = map[int64]*Share{}
		}
		share = &Share{Incident: p.id, Chunk: e.chunk, First: e.number}
		p.shares[e.chunk] = share
		r.batch.Shares = append(r.batch.Shares, share)
	}
	before := len(share.Picks)
	share.pick(int(e.slot))
	r.batch.Bytes += len(share.Picks) - before
}

func (r *Recorder) miss(p *progress) {
	if p.partial {
		return
	}
	if r.batch.Partial == nil {
		r.batch.Partial = map[int64]bool{}
	}
	p.partial, r.batch.Partial[p.id] = true, true
}

// Waiting is the size of the batch in bytes.
func (r *Recorder) Waiting() int { return r.batch.Bytes }

// Take hands over the batch, and starts another.
func (r *Recorder) Take() Batch {
	batch := r.batch
	r.batch = Batch{}
	for _, p := range r.open {
		p.chunk, p.shares = nil, nil
	}
	return batch
}

// leadIn returns the number after which the records before the onset fit their share.
func (r *Recorder) leadIn(wanted *selector, onset capture.Time) uint64 {
	through := r.ring.before(wanted.from)
	if first := wanted.records.First; first != 0 {
		through = min(through, first-1)
	}
	excess := -r.limits.PerIncident / 4
	for e, item := range r.ring.after(through) {
		if e.time >= onset {
			break
		}
		if wanted.wants(&e.facts) {
			excess += len(item)
		}
	}
	for e, item := range r.ring.after(through) {
		if excess <= 0 {
			break
		}
		if wanted.wants(&e.facts) {
			excess, through = excess-len(item), e.number
		}
	}
	return through
}
