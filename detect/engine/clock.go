package engine

import (
	"slices"
	"sort"
	"time"

	"github.com/hark/hark/capture"
)

const (
	// disorder is how late a record may be and simply count as simultaneous with the one before.
	disorder = time.Second
	// longestGap is all that a gap counts for while the clock runs ahead of the stamps; it outlasts every table entry.
	longestGap = 24 * time.Hour
	// endOfTime leaves room to add any hold or timeout.
	endOfTime = capture.Time(1<<63 - 1<<58)
	maxShifts = 4096
)

// shift is a difference between two clocks that holds after a time.
type shift struct {
	after capture.Time
	by    time.Duration
}

type shifts []shift

func (s shifts) at(t capture.Time) time.Duration {
	i := sort.Search(len(s), func(i int) bool { return s[i].after >= t })
	if i == 0 {
		return 0
	}
	return s[i-1].by
}

func (s *shifts) add(next shift) {
	if len(*s) == maxShifts {
		*s = slices.Delete(*s, 1, maxShifts/2)
	}
	*s = append(*s, next)
}

// clock makes time that never steps back. Where the stamps do, as in spliced files or after NTP, it carries
// on from where it was and runs ahead of them.
type clock struct {
	now      capture.Time
	ahead    time.Duration
	lastStep time.Duration // back, and not yet undone
}

// advance returns the time of a record, and whether the clock's lead over the stamps changed.
func (c *clock) advance(stamp capture.Time) (_ capture.Time, shifted bool) {
	stamp = min(max(stamp, 0), endOfTime)
	jump, before := stamp.Sub(c.now.Add(-c.ahead)), c.ahead
	switch {
	case jump < -disorder:
		c.ahead, c.lastStep = c.now.Sub(stamp)+1, -jump
	case c.ahead == 0 || jump <= disorder:
	case c.lastStep > 0 && jump > c.lastStep/2: // two interleaved clocks: the step is taken back
		c.ahead, c.lastStep = c.ahead-min(c.ahead, c.lastStep, jump-1), 0
	case jump > longestGap:
		c.ahead -= min(c.ahead, jump-longestGap)
	}
	c.ahead = min(c.ahead, endOfTime.Sub(stamp))
	c.now = max(c.now, stamp.Add(c.ahead))
	return c.now, c.ahead != before
}
