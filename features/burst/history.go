package burst

import (
	"slices"
	"sync/atomic"

	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/features/dsp"
)

// A history holds a quarter of a second, within these many samples, and in no more than maxHistoryBytes.
const minHistory, maxHistory, maxHistoryBytes = 1 << 18, 1 << 22, 16 << 20

// history holds the latest samples as they came, since decoding them again costs less than passing floats between
// cores. Positions count from the start of the stream.
type history struct {
	format iq.Format
	ring   []byte
	length int64 // in samples: a power of two, and a multiple of a group
	end    int64
	stream uint64 // tells it from every other, for the meters' caches
}

var streams atomic.Uint64

// begin starts a stream.
func (h *history) begin(format iq.Format, rateHz float64) {
	length := min(dsp.Size(max(int(rateHz/4), minHistory)), maxHistory, maxHistoryBytes/format.Size())
	bytes := length * format.Size()
	*h = history{format: format, ring: slices.Grow(h.ring[:0], bytes)[:bytes], length: int64(length), stream: streams.Add(1)}
}

// from returns the ring from a position to where it wraps round.
func (h *history) from(position int64) []byte {
	return h.ring[int(position&(h.length-1))*h.format.Size():]
}

// add takes whole samples that lie within one group.
func (h *history) add(data []byte) { h.end += int64(copy(h.from(h.end), data) / h.format.Size()) }

// oldest is the first position still held.
func (h *history) oldest() int64 { return max(h.end-h.length, 0) }

// read fills dst from a position on, with zeros for what is not held.
func (h *history) read(dst *dsp.Signal, position int64) {
	count := int64(len(dst.Re))
	done := int(min(max(h.oldest()-position, 0), count))
	held := int(min(max(h.end-position, int64(done)), count))
	if held-done < len(dst.Re) {
		dst.Set(dsp.Signal{})
	}
	for done < held {
		data := h.from(position + int64(done))
		end := min(held, done+len(data)/h.format.Size())
		re, im, fast := dst.Re[done:end], dst.Im[done:end], 0
		if bytes, unsigned := h.format.Bytes(); bytes {
			fast = dsp.FromBytes(re, im, data, unsigned)
		}
		if fast < len(re) {
			h.format.Decode(re[fast:], im[fast:], data[fast*h.format.Size():])
		}
		done = end
	}
}
