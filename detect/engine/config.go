// Package engine runs the detectors over a source.
package engine

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/detect/site"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/packet"
)

// Config sets up an engine. The zero value runs every detector on its shipped model.
// All callbacks run on the goroutine that called Run, in capture order, and hold it up while they run.
type Config struct {
	registry.Options
	// Sensors names the sensors, by Record.Sensor. The timeline's frames show the first.
	Sensors []string
	// Site, if set, names them instead, and has incidents placed on its plan.
	Site *site.Plan

	// Timeline, if set, receives frames and incidents.
	Timeline *timeline.Timeline
	// FirstID is the ID of the first incident; 0 stands for 1.
	FirstID int64
	// OnRun sees every record before it is analysed. Its times never step back; see Engine.Stamp.
	OnRun func(run *detect.Run)
	// OnIncident is told when an incident opens, in each window in which it changes, and when it closes.
	OnIncident func(incident detect.Incident)
	// OnWindow follows the window's incidents.
	OnWindow func(window detect.Window, summary *Summary)
}

// Summary is the running account of an analysis.
type Summary struct {
	Records, Bytes uint64
	// Account says what became of each record.
	Account packet.Account
	// Dropped records were lost before hark saw them.
	Dropped uint64
	// Outages says, for each input that cannot listen now, why. It is replaced, never changed in place.
	Outages    []string
	Start, End capture.Time
	Incidents  int
	// Statuses holds the present states while the engine runs, and at the end the greatest that each reached.
	// It is replaced, never changed in place.
	Statuses []detect.Status
	Warnings []string
	// Notices are the first of those on devices.
	Notices []string
}

// Malformed counts the records that could not be decoded.
func (s Summary) Malformed() uint64 { return s.Account.Count(packet.Malformed) }

// Unsupported counts those of a link type that hark does not read.
func (s Summary) Unsupported() uint64 { return s.Account.Count(packet.UnreadLink) }
