package engine

import (
	"cmp"
	"slices"

	"github.com/hark/hark/capture"
)

// outage is why an input cannot listen.
type outage struct {
	input uint8
	link  capture.Link
	why   string
}

// outages are in the order of their inputs. A list is replaced, never changed, so two stages may hold it.
type outages []outage

// after returns the list as it stands after an outage or a tick. An outage lasts until its input ticks.
func (o outages) after(record *capture.Record) outages {
	next := slices.DeleteFunc(slices.Clone(o), func(known outage) bool { return known.input == record.Input })
	if record.Outage() {
		next = append(next, outage{record.Input, record.Link, string(record.Data)})
		slices.SortFunc(next, func(a, b outage) int { return cmp.Compare(a.input, b.input) })
	}
	return next
}

// incomplete reports whether an outage makes silence meaningless. A cable that is out says nothing of the air.
func (o outages) incomplete(radioHeard bool) bool {
	return slices.ContainsFunc(o, func(known outage) bool { return known.link.Radio() || !radioHeard })
}

func (o outages) reasons() (reasons []string) {
	for _, known := range o {
		reasons = append(reasons, known.why)
	}
	return reasons
}
