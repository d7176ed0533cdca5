package input

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/hark/hark/capture"
)

// MaxOverlap is how many merged files may cover the same moment.
const MaxOverlap = 256

// dormant keeps a file closed except while the merge is within its time, so that thousands of rotated
// files cost no more than one. Its first record is a nudge to the file's first time.
type dormant struct {
	first     capture.Time
	announced bool
	open      func() (capture.Source, error)
	awake     *int // files open in this merge

	mutex  sync.Mutex // Close may come while Read runs
	source capture.Source
	closed bool
}

// lull notes the first time of a source and closes it.
func lull(source capture.Source, awake *int, reopen func() (capture.Source, error)) (capture.Source, error) {
	defer source.Close()
	batch := capture.Batch{Buffer: make([]byte, 0, 16<<10)}
	if err := source.Read(&batch); errors.Is(err, io.EOF) {
		return &capture.List{}, nil
	} else if err != nil {
		return nil, err
	}
	return &dormant{first: batch.Records[0].Time, open: reopen, awake: awake}, nil
}

func (d *dormant) Read(batch *capture.Batch) error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	batch.Reset()
	switch {
	case d.closed:
		return os.ErrClosed
	case !d.announced:
		d.announced = true
		batch.Append(capture.Record{Kind: capture.KindNudge, Time: d.first})
		return nil
	case d.source == nil:
		if *d.awake++; *d.awake > MaxOverlap {
			return fmt.Errorf("more than %d files cover %v, which is the limit for a merge", MaxOverlap, d.first)
		}
		var err error
		if d.source, err = d.open(); err != nil {
			return err
		}
	}
	err := d.source.Read(batch)
	if err != nil {
		*d.awake--
		d.release()
	}
	return err
}

func (d *dormant) release() {
	if d.closed = true; d.source != nil {
		d.source.Close()
		d.source = nil
	}
}

func (d *dormant) Close() error {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.release()
	return nil
}
