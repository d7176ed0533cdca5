// Package detect turns rows into verdicts and verdicts into incidents. Each detector is a subpackage.
package detect

import (
	"time"

	"github.com/hark/hark/capture"
)

// Step is the length of a window.
const Step = 100 * time.Millisecond

// Window is a stretch of capture time that has just ended. Windows follow each other without overlap, and
// time never runs backwards. Each is one Step long, except that all of a silence after its first
// seconds is a single empty window, of any length.
type Window struct {
	Start, End capture.Time
	// Incomplete says that hark itself lost records or was not listening, so absence proves nothing.
	Incomplete bool
	// Attended says that the source vouches for silence, as an interface does. In a file or a pipe, a silence
	// may be a paused capture.
	Attended bool
	// Last says that the input has ended: judge what is pending.
	Last bool
}

// Detector judges one kind of row, window by window.
type Detector[Row any] interface {
	// Judge returns the verdicts that have passed the detector's own debouncing. It repeats a verdict for
	// as long as it holds. It keeps none of the rows, and the result is valid until the next call.
	Judge(window Window, rows []Row) []Verdict
	Status() Status
}

// The names of the detectors.
const (
	Jamming = "jamming"
	WiFi    = "wifi"
	PUE     = "pue"
	DDoS    = "ddos"
	Botnet  = "botnet"
)

// Names lists the detectors in the order shown.
var Names = [...]string{Jamming, WiFi, PUE, DDoS, Botnet}

// State is what a detector can say. Where several methods serve one detector, the greatest state stands.
type State uint8

// A detector reports the first four; the engine sets Alarm while one of its incidents is open.
const (
	NoData State = iota
	CannotTell
	Learning
	Clear
	Alarm
)

func (s State) String() string {
	return [...]string{"no data", "cannot tell from this input", "learning", "clear", "alarm"}[s]
}

// Status is a detector's state, and the reason for it where the state alone leaves a question.
type Status struct {
	Detector string
	State    State
	Why      string
}
