package trace

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/delimited"
)

// timekeeper is what the reader knows of the trace's times.
type timekeeper struct {
	rate  float64
	dates delimited.Times
	// lead is what has been added to a trace that starts before zero.
	lead     capture.Time
	previous capture.Time
	// back counts the steps back before time has first advanced.
	back     int
	advanced bool
	// counted says that the times are numbers, not dates.
	counted bool
}

// time returns when a row was measured.
func (r *Reader) time(fields [][]byte) (capture.Time, error) {
	if !r.columns[clock].present() {
		if !(r.clock.rate > 0) {
			return 0, errors.New("the trace has no time column; say how many readings it has a second, as in --rate 1000")
		}
		return r.inRange(float64(r.rows+r.skipped) / r.clock.rate * 1e9)
	}
	at, err := r.stamp(fields)
	if err != nil {
		return 0, err
	}
	if r.rows == 0 {
		r.clock.lead, r.clock.previous = max(-at, 0), at
	}
	if !r.clock.advanced {
		err = r.checkStart(at)
	}
	return at + r.clock.lead, err
}

// checkStart looks at the rows up to the first step forward, for times that would be misread without a word.
func (r *Reader) checkStart(at capture.Time) error {
	const (
		mostStepsBack = 8
		// A spreadsheet's dates from 2000 to 2050, read as seconds, step by less than this for rows up to 20 s apart.
		firstSerial, lastSerial, serialStep = 36526 * time.Second, 54789 * time.Second, 240 * time.Microsecond
	)
	c := &r.clock
	step, since := at.Sub(c.previous), time.Duration(at)
	c.previous, c.advanced = at, step > 0
	if step < 0 {
		c.back++
	}
	switch {
	case c.back == mostStepsBack:
		return fmt.Errorf("line %d: time runs backwards; sort the rows with the oldest first", r.table.Line())
	case c.advanced && step < serialStep && since >= firstSerial && since < lastSerial && r.columns[clock].factor == 0 && c.counted:
		return fmt.Errorf("line %d: the times may be seconds or a spreadsheet's dates; name the column time_s or time_days", r.table.Line())
	}
	return nil
}

func (r *Reader) stamp(fields [][]byte) (capture.Time, error) {
	field, factor := fields[r.columns[clock].at], r.columns[clock].factor
	count, kind := r.table.Parse(field)
	switch {
	case kind == delimited.Ambiguous:
		return 0, r.fault(field, kind)
	case kind == delimited.Absent || math.IsInf(count, 0):
		return 0, unreadableError{fmt.Errorf("line %d has no time", r.table.Line())}
	case kind == delimited.Number && factor == day:
		const precision = time.Millisecond // a spreadsheet keeps no more
		at, err := r.inRange((count - unixDay) * day)
		return capture.Time(time.Duration(at).Round(precision)), err
	case kind == delimited.Number && factor != 0:
		return r.inRange(count * factor)
	case kind == delimited.Number:
		r.clock.counted = true
		return r.dateInRange(delimited.Epoch(count))
	}
	text := string(field)
	if r.columns[date].present() && len(text) <= len("12:00:00.000000 PM") {
		text = string(fields[r.columns[date].at]) + " " + text
	}
	moment, err := r.clock.dates.Parse(text)
	switch {
	case errors.Is(err, delimited.ErrDayOrMonth):
		return 0, fmt.Errorf("line %d: %w", r.table.Line(), err)
	case err != nil:
		return 0, unreadableError{fmt.Errorf("line %d: %w", r.table.Line(), err)}
	}
	return r.dateInRange(moment)
}

// latest is a time in nanoseconds, in 2096, that can be added to its like without overflow.
const latest = 4e18

func (r *Reader) inRange(nanoseconds float64) (capture.Time, error) {
	if math.Abs(nanoseconds) > latest {
		return 0, unreadableError{fmt.Errorf("line %d: the time is out of range", r.table.Line())}
	}
	return capture.Time(math.Round(nanoseconds/1e3)) * 1e3, nil
}

func (r *Reader) dateInRange(moment time.Time) (capture.Time, error) {
	_, err := r.inRange(float64(moment.Unix()) * 1e9)
	return capture.At(moment), err
}
