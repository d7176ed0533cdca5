package live

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gopacket/gopacket/afpacket"

	"github.com/hark/hark/capture"
)

const (
	batchRecords = 4096
	batchBytes   = 512 << 10
	batchSpan    = 50 * time.Millisecond
	// reopenEvery is how often a vanished interface is looked for.
	reopenEvery = 200 * time.Millisecond
)

type listener struct {
	name      string
	closing   atomic.Bool
	mutex     sync.Mutex // the ring's memory must not be unmapped during a read
	ring      *ring      // nil while the interface is gone
	link      capture.Link
	deaf      bool // an outage has been reported, and no tick has ended it
	lossUntil capture.Time
}

// Interface listens on a network interface. It ticks through silence and reports the kernel's drops. If the
// interface goes down, vanishes or loses its carrier, it reports an outage until it hears again.
func Interface(name string) (capture.Source, error) {
	if name == "any" {
		return nil, fmt.Errorf("name each interface with its own -i, or pipe them all in:\n  %s", tcpdumpLine(name))
	}
	ring, err := openRing(name)
	if err != nil {
		return nil, err
	}
	return &listener{name: name, ring: ring, link: ring.link}, nil
}

func (l *listener) Read(batch *capture.Batch) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	batch.Reset()
	switch {
	case l.closing.Load():
		return os.ErrClosed
	case l.ring == nil:
		time.Sleep(reopenEvery)
		l.ring, _ = openRing(l.name)
		l.reportOutage(batch, "is down or gone")
		return nil
	}
	err := l.drain(batch)
	if l.deaf && len(batch.Records) > 0 {
		l.deaf = false
		batch.Records = slices.Insert(batch.Records, 0, capture.Record{Kind: capture.KindTick, Time: batch.Records[0].Time})
	}
	switch {
	case err == nil:
	case !errors.Is(err, afpacket.ErrTimeout):
		l.reportOutage(batch, "is down or gone")
		defer l.release()
	case !l.ring.device.hasCarrier():
		l.reportOutage(batch, "has no carrier")
	default:
		l.deaf = false
		batch.Append(capture.Record{Kind: capture.KindTick, Time: settled()})
	}
	l.markLoss(batch)
	return nil
}

// settled is a time before which every packet has left the kernel's hands, once the ring has been found empty.
func settled() capture.Time { return capture.At(time.Now().Add(-2 * blockTimeout)) }

func (l *listener) reportOutage(batch *capture.Batch, state string) {
	if !l.deaf {
		batch.Warnings = append(batch.Warnings, fmt.Sprintf("interface %s went away or lost its carrier; hark listens again when it is back", l.name))
	}
	l.deaf = true
	batch.Append(capture.NewOutage(settled(), l.link, l.name+" "+state))
}

// drain fills the batch until it is full or old, or the ring stays empty.
func (l *listener) drain(batch *capture.Batch) error {
	for len(batch.Records) < batchRecords && len(batch.Buffer) < batchBytes {
		data, info, err := l.ring.next()
		if err != nil {
			return err
		}
		heard := capture.At(info.Timestamp)
		batch.Append(capture.Record{Time: heard, Data: data, Length: uint32(info.Length), Link: l.ring.link})
		if heard.Sub(batch.Records[0].Time).Abs() > batchSpan {
			break
		}
	}
	return nil
}

// markLoss reports the kernel's drops. It drops the newest packets while older ones still wait in the ring,
// so each batch counts as incomplete until the reading has caught up with the last drop.
func (l *listener) markLoss(batch *capture.Batch) {
	dropped := l.ring.newDrops()
	if dropped > 0 {
		l.lossUntil = capture.At(time.Now())
	} else if batch.Records[0].Time > l.lossUntil {
		return
	}
	// A hole ends the batch, so it can only lie before the last record.
	last := len(batch.Records) - 1
	batch.Records = slices.Insert(batch.Records, last, capture.Record{Kind: capture.KindLoss, Time: batch.Records[last].Time, Length: dropped})
	batch.Records = slices.Insert(batch.Records, 0, capture.Record{Kind: capture.KindLoss, Time: batch.Records[0].Time})
	batch.Append(capture.Record{Kind: capture.KindLoss, Time: batch.Records[last+2].Time})
}

func (l *listener) release() {
	if l.ring != nil {
		l.ring.close()
		l.ring = nil
	}
}

func (l *listener) Close() error {
	l.closing.Store(true)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.release()
	return nil
}
