package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
)

// settleStatuses gives each detector the greatest state that one of its methods reports.
func (e *Engine) settleStatuses() {
	deaf := (e.window.Incomplete || len(e.window.outages) > 0) && e.window.End.Sub(e.window.listened) > time.Second
	requalified := e.hearing.review(e.window.End, &e.summary.Account, e.summary.Records)
	// In most windows of a recording nothing has changed.
	calm := !deaf && !e.window.Attended && len(e.window.outages) == 0 && e.tracker.Idle()
	if calm && e.calm && !requalified && slices.Equal(e.report.Statuses, e.reported) {
		return
	}
	e.calm, e.reported = calm, append(e.reported[:0], e.report.Statuses...)
	for i, name := range registry.Names {
		status := detect.Status{Detector: name}
		for _, reported := range e.report.Statuses {
			if reported.Detector == name && (reported.State > status.State || reported.State == status.State && status.Why == "") {
				status = reported
			}
		}
		e.keepGreatest(i, status)
		status = e.hearing.qualify(e.hearing.accounted(i, status), &e.window)
		if e.tracker.Alarmed(name) {
			status = detect.Status{Detector: name, State: detect.Alarm}
		}
		if deaf {
			status = detect.Status{Detector: name, State: detect.NoData, Why: cmp.Or(strings.Join(e.summary.Outages, "; "), "the sensor is not listening")}
		}
		if status != e.summary.Statuses[i] {
			e.summary.Statuses = slices.Clone(e.summary.Statuses)
			e.summary.Statuses[i] = status
		}
	}
}

func (e *Engine) keepGreatest(detector int, status detect.Status) {
	before := e.greatest[detector].State
	if status.State >= before || status.State == detect.CannotTell && (before == detect.Learning || before == detect.Clear && status.Retracts) {
		e.greatest[detector] = status
	}
}
