package evidence

import (
	"iter"
	"slices"
	"sort"
	"time"
	"unsafe"

	"github.com/hark/hark/capture"
)

const (
	blockSize = 128 << 10
	// maxAge is longer than any detector takes to decide, and keeps the ring small on a quiet network.
	maxAge = 3 * time.Minute
)

// ring holds the latest records in blocks, which it reuses once it has grown to its limit.
type ring struct {
	limit  int
	blocks []*block // the oldest first
	// forgotten is the last record that has left the ring.
	forgotten facts
	// leaving is called while the records up to a number can be read for the last time.
	leaving func(number uint64)
}

type block struct {
	entries []entry
	data    []byte // items in their stored form
}

type entry struct {
	facts
	end int32 // of the item in data
	// Once an incident has kept the record, it is item number slot of this chunk.
	slot  int32
	chunk int64
}

const entrySize = int(unsafe.Sizeof(entry{}))

// add stores a record, and returns the place for its facts.
func (r *ring) add(number uint64, stamp capture.Time, record *capture.Record) *facts {
	if len(r.blocks) == 0 || r.blocks[len(r.blocks)-1].full() {
		r.startBlock(record.Time)
	}
	b := r.blocks[len(r.blocks)-1]
	b.data = appendItem(b.data, number, stamp, record)
	b.entries = append(b.entries, entry{})
	e := b.last()
	e.end = int32(len(b.data))
	return &e.facts
}

func (b *block) last() *entry { return &b.entries[len(b.entries)-1] }

func (b *block) full() bool { return len(b.data)+len(b.entries)*entrySize >= blockSize }

func (b *block) memory() int { return cap(b.data) + cap(b.entries)*entrySize }

func (r *ring) memory() (bytes int) {
	for _, b := range r.blocks {
		bytes += b.memory()
	}
	return bytes
}

func (r *ring) startBlock(now capture.Time) {
	var next block
	used, old := r.memory(), 0
	for ; old < len(r.blocks) && (used+2*blockSize > r.limit || now.Sub(r.blocks[old].last().time) > maxAge); old++ {
		b := r.blocks[old]
		used -= b.memory()
		r.leaving(b.last().number)
		r.forgotten = b.last().facts
		next = block{entries: b.entries[:0], data: b.data[:0]}
	}
	if old == 0 && len(r.blocks) > 0 {
		// Sized like the last, with an eighth to spare: a block that grows from nothing leaves four times its size in garbage.
		last := r.blocks[len(r.blocks)-1]
		next = block{entries: make([]entry, 0, len(last.entries)*9/8), data: make([]byte, 0, min(len(last.data), blockSize)*9/8)}
	}
	r.blocks = append(slices.Delete(r.blocks, 0, old), &next)
}

// after yields the records with a greater number, each with its stored form.
func (r *ring) after(number uint64) iter.Seq2[*entry, []byte] {
	return func(yield func(*entry, []byte) bool) {
		first := sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].last().number > number })
		for _, b := range r.blocks[first:] {
			at, start := sort.Search(len(b.entries), func(i int) bool { return b.entries[i].number > number }), int32(0)
			if at > 0 {
				start = b.entries[at-1].end
			}
			for ; at < len(b.entries); at++ {
				e := &b.entries[at]
				if !yield(e, b.data[start:e.end]) {
					return
				}
				start = e.end
			}
		}
	}
}

// before returns a number up to which all records are older than t.
func (r *ring) before(t capture.Time) uint64 {
	if at := sort.Search(len(r.blocks), func(i int) bool { return r.blocks[i].last().time >= t }); at > 0 {
		return r.blocks[at-1].last().number
	}
	return 0
}
