package flow

import (
	"math"
	"slices"

	"github.com/hark/hark/capture"
)

const (
	never = capture.Time(math.MaxInt64)
	// timerGroup is how many timers are passed over at once while none of them is due.
	timerGroup = 16
)

// timers holds when to look at each slot again. That is at or before its flow's deadline, so most packets move no timer.
type timers struct {
	due      []capture.Time
	earliest []capture.Time // at or before each group's least due
}

func (t *timers) grow(slots int) {
	t.due = append(t.due, slices.Repeat([]capture.Time{never}, slots)...)
	t.earliest = append(t.earliest, slices.Repeat([]capture.Time{never}, slots/timerGroup)...)
}

func (t *timers) set(slot uint32, due capture.Time) {
	t.due[slot] = due
	t.earliest[slot/timerGroup] = min(t.earliest[slot/timerGroup], due)
}

// takeDue stops the timers that have run out, and appends their slots to dst.
func (t *timers) takeDue(dst []uint32, now capture.Time) []uint32 {
	for group, earliest := range t.earliest {
		if earliest >= now {
			continue
		}
		earliest = never
		for slot := group * timerGroup; slot < (group+1)*timerGroup; slot++ {
			if t.due[slot] < now {
				t.due[slot], dst = never, append(dst, uint32(slot))
			}
			earliest = min(earliest, t.due[slot])
		}
		t.earliest[group] = earliest
	}
	return dst
}
