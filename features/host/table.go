package host

import (
	"math/bits"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// key names what a table keeps of one address: a lane, and for a destination whether it stands for its subnet.
type key struct {
	addr packet.Addr
	tag  uint64
}

func (k key) digest() uint64 { return k.addr.Digest() + k.tag*0x9e3779b97f4a7c15 }

// Extent is when the packets behind a row came, and their record numbers.
type Extent struct {
	Start, End  capture.Time
	First, Last uint64
}

func (x *Extent) include(p *packet.Packet) {
	if x.First == 0 {
		x.Start, x.First = p.Time, p.Number
	}
	x.End, x.Last = p.Time, p.Number
}

// entry is one key's state. Entries are reused, with the memory that their state has grown.
type entry[State any] struct {
	key  key
	next *entry[State] // in its bucket
	Extent
	weight uint32 // how much would be lost with the entry
	at     int32  // its place in table.entries; -1 once removed
	queued bool   // on its owner's list of changed entries
	state  State
}

// table is a bounded map that can be walked in an order that depends on the input alone.
type table[State any] struct {
	limit int
	reset func(*State)
	// buckets hold chains of entries. There are at least twice as many as the limit, from the first entry on.
	buckets []*entry[State]
	entries []*entry[State]
	spare   []*entry[State]
	hand    int
	evicted uint64
}

// hasher is keyed, so that traffic cannot be crafted to share a bucket. Nothing walks the buckets, so it changes no result.
var hasher = packet.NewHasher()

func (t *table[State]) bucket(k key) **entry[State] {
	return &t.buckets[int(hasher.Sum(k.addr, k.tag))&(len(t.buckets)-1)]
}

func (t *table[State]) find(k key) *entry[State] {
	if len(t.entries) == 0 {
		return nil
	}
	e := *t.bucket(k)
	for e != nil && e.key != k {
		e = e.next
	}
	return e
}

// add makes an entry for a new key, in place of the slightest of a few others if the table is full.
func (t *table[State]) add(k key) *entry[State] {
	if len(t.entries) == t.limit {
		slightest := t.entries[t.hand]
		for range 8 {
			t.hand = (t.hand + 1) % t.limit
			if e := t.entries[t.hand]; e.weight < slightest.weight || e.weight == slightest.weight && e.End < slightest.End {
				slightest = e
			}
		}
		t.remove(slightest)
		t.evicted++
	}
	if t.buckets == nil {
		t.buckets = make([]*entry[State], 2<<bits.Len(uint(t.limit-1)))
	}
	if len(t.spare) == 0 {
		lot := make([]entry[State], 16)
		for i := range lot {
			t.spare = append(t.spare, &lot[i])
		}
	}
	e := t.spare[len(t.spare)-1]
	t.reset(&e.state)
	e.key, e.Extent, e.weight, e.at = k, Extent{}, 0, int32(len(t.entries))
	t.spare, t.entries = t.spare[:len(t.spare)-1], append(t.entries, e)
	bucket := t.bucket(k)
	e.next, *bucket = *bucket, e
	return e
}

// remove moves the last entry into e's place, so a walk that removes must run backwards.
func (t *table[State]) remove(e *entry[State]) {
	last := t.entries[len(t.entries)-1]
	t.entries[e.at], last.at = last, e.at
	t.entries, t.spare, e.at = t.entries[:len(t.entries)-1], append(t.spare, e), -1
	link := t.bucket(e.key)
	for *link != e {
		link = &(*link).next
	}
	*link = e.next
}

// expire removes the entries last touched before a time.
func (t *table[State]) expire(before capture.Time) {
	for i := len(t.entries) - 1; i >= 0; i-- {
		if t.entries[i].End < before {
			t.remove(t.entries[i])
		}
	}
}

// admission keeps out of a table the keys that are seen too seldom to matter, such as forged addresses.
type admission struct {
	size      int // a power of two
	sightings uint32
	within    time.Duration
	slots     []candidate
}

type candidate struct {
	fingerprint, sightings uint32
	start                  capture.Time
	first                  uint64
}

// count reports whether a key has now been seen often enough, and since when.
func (d *admission) count(digest uint64, p *packet.Packet) (Extent, bool) {
	if d.slots == nil {
		d.slots = make([]candidate, d.size)
	}
	k, fingerprint := &d.slots[int(digest>>8)&(d.size-1)], uint32(digest>>32)
	switch fresh := k.sightings > 0 && p.Time.Sub(k.start) <= d.within; {
	case fresh && k.fingerprint == fingerprint:
		k.sightings++
		if k.sightings == d.sightings {
			k.sightings = 0
			return Extent{Start: k.start, First: k.first}, true
		}
	case fresh && k.sightings > 1: // a frequent key outlasts the rare ones that share its slot
		k.sightings--
	default:
		*k = candidate{fingerprint, 1, p.Time, p.Number}
	}
	return Extent{}, false
}

// admit returns the entry of a key that is in the table or is admitted, or else nil.
func (t *table[State]) admit(k key, d *admission, p *packet.Packet) *entry[State] {
	e := t.find(k)
	if e == nil {
		since, ok := d.count(k.digest(), p)
		if !ok {
			return nil
		}
		e = t.add(k)
		e.Extent = since
	}
	e.include(p)
	return e
}

// obtain returns the entry of a key, which it adds if need be.
func (t *table[State]) obtain(k key, p *packet.Packet) *entry[State] {
	e := t.find(k)
	if e == nil {
		e = t.add(k)
	}
	e.include(p)
	return e
}
