// Package truth holds the known answers of a recording: what happened, to whom and when.
package truth

import "github.com/hark/hark/capture"

// Label is one event. Detector is empty for an innocent look-alike, such as congestion or a download.
type Label struct {
	Detector, Kind string
	Victim, Source string // spelt as an incident spells them; empty where there is not just one
	Start, End     capture.Time
}
