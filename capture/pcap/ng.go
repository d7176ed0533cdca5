package pcap

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/hark/hark/capture"
)

// Block types and options of draft-ietf-opsawg-pcapng.
const (
	blockSection    = 0x0a0d0d0a
	blockInterface  = 1
	blockObsolete   = 2
	blockSimple     = 3
	blockStatistics = 5
	blockEnhanced   = 6
	blockJournal    = 9
	blockCustom     = 0xbad
	blockUncopied   = 0x40000bad

	optionResolution     = 9 // of an interface
	optionOffset         = 14
	optionDropped        = 4 // of a packet
	optionInterfaceDrops = 5 // of statistics
	optionSystemDrops    = 7
)

const (
	maxBlock      = 1 << 20  // for the blocks that hark reads: a packet and its options
	maxSkipped    = 64 << 20 // for those that it skips, such as names and secrets
	maxInterfaces = 65536
	maxListed     = 65536   // blocks in a row that are numbered as packets
	maxSeconds    = 1 << 32 // as in pcap: the year 2106
)

// nextGeneration parses pcapng.
type nextGeneration struct {
	order
	interfaces []ngInterface
	last       capture.Time // stands in for the time that a simple packet block lacks
	listed     int          // blocks since the last packet that Wireshark numbers
	// The packets that the recorder dropped, as the packets after them say, and as its statistics do.
	marked, counted uint64
}

func (n *nextGeneration) dropped() uint64 { return max(n.marked, n.counted) }

type ngInterface struct {
	link      capture.Link
	snap      uint32
	perSecond uint64
	tick      uint64 // nanoseconds, where they are a whole number
	offset    int64  // seconds
	dropped   uint64 // so far, by its statistics
}

func (n *nextGeneration) parse(data []byte, records []capture.Record) (int, []capture.Record, error) {
	at := 0
	for len(data)-at >= 12 {
		block := data[at:]
		kind := n.u32(block)
		if kind == blockSection {
			n.order = block[8] == 0x1a
			if n.u32(block[8:]) != 0x1a2b3c4d {
				return at, records, errors.New("a section has no byte-order mark; the file is damaged")
			}
		}
		size := n.u32(block[4:])
		wanted := kind == blockEnhanced || kind == blockSection || kind >= blockInterface && kind <= blockSimple || kind == blockStatistics
		if size < 12 || size%4 != 0 || size > maxSkipped || wanted && size > maxBlock {
			return at, records, badSize(size, wanted)
		}
		if wanted {
			if int(size) > len(block) {
				break
			}
			if n.u32(block[size-4:]) != size {
				return at, records, errors.New("a block's two lengths differ; the file is damaged")
			}
			var err error
			if records, err = n.block(kind, block[8:size-4], records); err != nil {
				return at, records, err
			}
		} else if kind == blockJournal || kind == blockCustom || kind == blockUncopied {
			n.listed = min(n.listed+1, maxListed)
		}
		at += int(size)
	}
	return at, records, nil
}

func badSize(size uint32, wanted bool) error {
	limit := uint32(maxSkipped)
	if wanted {
		limit = maxBlock
	}
	if size > limit {
		return fmt.Errorf("a block claims %d bytes, past the limit of %d MiB; the file is damaged", size, limit>>20)
	}
	return fmt.Errorf("a block claims %d bytes; the file is damaged", size)
}

var errShortBlock = errors.New("a block is shorter than its content; the file is damaged")

func (n *nextGeneration) block(kind uint32, body []byte, records []capture.Record) ([]capture.Record, error) {
	switch kind {
	case blockSection:
		if len(body) < 8 {
			return records, errShortBlock
		}
		if major := n.u16(body[4:]); major != 1 {
			return records, fmt.Errorf("a section has version %d of pcapng; hark reads version 1", major)
		}
		n.interfaces = n.interfaces[:0]
		return records, nil
	case blockInterface:
		return records, n.describe(body)
	case blockStatistics:
		n.count(body)
		return records, nil
	}
	return n.packet(kind, body, records)
}

func (n *nextGeneration) packet(kind uint32, body []byte, records []capture.Record) ([]capture.Record, error) {
	var index, size, length, dropped uint32
	switch {
	case kind == blockSimple && len(body) >= 4:
		length = n.u32(body)
		size = min(length, uint32(len(body)-4))
	case len(body) < 20:
		return records, errShortBlock
	case kind == blockObsolete:
		index, size, length = uint32(n.u16(body)), n.u32(body[12:]), n.u32(body[16:])
	default:
		index, size, length = n.u32(body), n.u32(body[12:]), n.u32(body[16:])
	}
	if index >= uint32(len(n.interfaces)) {
		return records, fmt.Errorf("interface %d is not described; the file is damaged", index)
	}
	from, before := &n.interfaces[index], n.last
	if kind == blockSimple {
		body = body[4:]
		if from.snap != 0 {
			size = min(size, from.snap)
		}
	} else {
		n.last, body = from.time(uint64(n.u32(body[4:]))<<32|uint64(n.u32(body[8:]))), body[20:]
	}
	if size > capture.MaxPacket {
		return records, tooLarge(size)
	}
	if int(size) > len(body) {
		return records, errShortBlock
	}
	if options := body[(size+3)&^3:]; kind == blockEnhanced && len(options) > 0 {
		dropped = uint32(min(n.counter(options, optionDropped), math.MaxUint32))
	}
	if dropped > 0 {
		n.marked += uint64(dropped)
		records = append(records, capture.Record{Kind: capture.KindLoss, Time: cmp.Or(before, n.last), Length: dropped})
	}
	for ; n.listed > 0; n.listed-- {
		records = append(records, capture.Record{Time: n.last, Link: capture.LinkNone})
	}
	records = append(records, capture.Record{})
	record := &records[len(records)-1]
	record.Time, record.Data, record.Length, record.Link = n.last, body[:size:size], max(length, size), from.link
	record.Input, record.Untimed = uint8(index), kind == blockSimple
	return records, nil
}

// options yields the code and the value of each option, as far as they are whole.
func (n *nextGeneration) options(rest []byte) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for len(rest) >= 4 {
			code, size := n.u16(rest), int(n.u16(rest[2:]))
			rest = rest[4:]
			if code == 0 || size > len(rest) || !yield(code, rest[:size]) {
				return
			}
			rest = rest[min((size+3)&^3, len(rest)):]
		}
	}
}

// counter returns the value of a 64-bit option, or 0 if it is absent or all ones, which stands for unknown.
func (n *nextGeneration) counter(options []byte, wanted uint16) uint64 {
	for code, value := range n.options(options) {
		if code == wanted && len(value) == 8 && n.u64(value) != math.MaxUint64 {
			return n.u64(value)
		}
	}
	return 0
}

// count reads an interface's statistics, which run from the start of the capture.
func (n *nextGeneration) count(body []byte) {
	if len(body) < 12 || n.u32(body) >= uint32(len(n.interfaces)) {
		return
	}
	from := &n.interfaces[n.u32(body)]
	if total := n.counter(body[12:], optionInterfaceDrops) + n.counter(body[12:], optionSystemDrops); total > from.dropped {
		n.counted, from.dropped = n.counted+total-from.dropped, total
	}
}

func (n *nextGeneration) describe(body []byte) error {
	if len(body) < 8 {
		return errShortBlock
	}
	if len(n.interfaces) == maxInterfaces {
		return fmt.Errorf("a section passes the limit of %d interfaces", maxInterfaces)
	}
	added := ngInterface{link: linkOf(n.u16(body)), snap: n.u32(body[4:]), perSecond: 1e6}
	for code, value := range n.options(body[8:]) {
		switch {
		case code == optionResolution && len(value) == 1:
			added.perSecond = unitsPerSecond(value[0])
			if added.perSecond == 0 {
				return fmt.Errorf("time resolution %#x is finer than 64 bits can hold", value[0])
			}
		case code == optionOffset && len(value) == 8:
			added.offset = min(max(int64(n.u64(value)), -maxSeconds), maxSeconds)
		}
	}
	if 1e9%added.perSecond == 0 {
		added.tick = 1e9 / added.perSecond
	}
	n.interfaces = append(n.interfaces, added)
	return nil
}

// unitsPerSecond reads if_tsresol: a power of ten, or of two where the top bit is set. It returns 0 on overflow.
func unitsPerSecond(resolution byte) uint64 {
	if resolution&0x80 != 0 {
		return 1 << (resolution & 0x7f)
	}
	if resolution > 19 {
		return 0
	}
	units := uint64(1)
	for range resolution {
		units *= 10
	}
	return units
}

func (i *ngInterface) time(units uint64) capture.Time {
	const latest = maxSeconds * 1e9
	overflow, nanoseconds := bits.Mul64(units, i.tick)
	if i.tick == 0 {
		high, low := bits.Mul64(units, 1e9)
		overflow = high / i.perSecond
		if overflow == 0 {
			nanoseconds, _ = bits.Div64(high, low, i.perSecond)
		}
	}
	if overflow != 0 || nanoseconds > latest {
		nanoseconds = latest
	}
	return capture.Time(min(max(int64(nanoseconds)+i.offset*1e9, 0), latest))
}
