package engine

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/features/packet"
)

const (
	// accountPeriod is how often the recent account forgets. It covers one or two periods.
	accountPeriod = 15 * time.Second
	// reviewEvery keeps the account's cost small beside that of a quiet window.
	reviewEvery = time.Second
	// After the first manyRecords, fewer than that wait for the end of the period.
	manyRecords = 512
	// longestQuiet is how long a live input may bring nothing before no detector is clear.
	longestQuiet = 5 * time.Minute
)

type accountedStatus struct{ own, qualified detect.Status }

// hearing follows how well the sensor hears, since a detector that is clear claims to have heard its input.
type hearing struct {
	// lastRecord is when something was last heard.
	lastRecord capture.Time
	// older and newer are the account at the start of the last two periods.
	older, newer        packet.Account
	recent              packet.Account
	periodEnd, reviewed capture.Time
	records             uint64            // at the last review
	statuses            []accountedStatus // by detector
}

// review brings the recent account up to date: that of the last half minute or so in which anything was heard.
func (h *hearing) review(now capture.Time, account *packet.Account, records uint64) (reviewed bool) {
	few := h.records > manyRecords && records-h.records < manyRecords && now < h.periodEnd
	if now < h.reviewed.Add(reviewEvery) || h.lastRecord < h.reviewed || few {
		return false
	}
	if now >= h.periodEnd {
		h.older, h.newer, h.periodEnd = h.newer, *account, now.Add(accountPeriod)
	}
	h.recent, h.reviewed, h.records = account.Since(&h.older), now, records
	for i := range h.statuses {
		h.statuses[i].qualified = registry.Qualify(h.statuses[i].own, &h.recent)
	}
	return true
}

// accounted returns a detector's status as the recent account qualifies it.
func (h *hearing) accounted(detector int, own detect.Status) detect.Status {
	s := &h.statuses[detector]
	if own != s.own {
		s.own, s.qualified = own, registry.Qualify(own, &h.recent)
	}
	return s.qualified
}

// qualify takes back a claim that rests on an input that is not heard.
func (h *hearing) qualify(status detect.Status, window *endedWindow) detect.Status {
	if status.State != detect.Clear && status.State != detect.Learning {
		return status
	}
	if window.Attended && h.lastRecord != 0 && window.End.Sub(h.lastRecord) > longestQuiet {
		return detect.Status{Detector: status.Detector, State: detect.NoData, Why: "nothing has been heard for over five minutes"}
	}
	for _, outage := range window.outages {
		if registry.Hears(status.Detector, outage.link) {
			return detect.Status{Detector: status.Detector, State: detect.CannotTell, Why: outage.why}
		}
	}
	return status
}
