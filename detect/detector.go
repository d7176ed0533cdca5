// Package detect turns rows into verdicts and verdicts into incidents. Each detector is a subpackage.
package detect

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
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

// Run is a run of one sensor's records of one kind within one window, with their decoded rows. It is valid only during a call.
// How a window is split into runs varies, and must not change a result.
type Run struct {
	// Records holds no ticks or losses. Detectors may be given none where all are packets.
	Records []capture.Record
	First   uint64 // the number of Records[0]; the others follow in order
	Frames  []packet.Frame
	Packets []packet.Packet
	// Gaps holds how many of its sender's frames were missed before each frame, or -1, and Steps each packet's flow.
	Gaps  []int16
	Steps []flow.Step
	// Details holds the packets' Names, Neighbours and Echoes.
	packet.Details
}

// Detector judges one sensor's input, window by window. Input holds the window's rows, and whatever the
// detector needs from another.
type Detector[Input any] interface {
	// Judge returns the verdicts that have passed the detector's own debouncing. It repeats a verdict for
	// as long as it holds. It keeps none of the input, and the result is valid until the next call.
	Judge(window Window, input Input) []Verdict
	Status() Status
}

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
	// Retracts says that the detector should not have been clear earlier either, as when a capture proves to be sampled.
	Retracts bool
}
