package timeline

import "time"

// Clusters is the state of the signal clusters and the node groups. Frames share the parts that have not changed.
type Clusters struct {
	Channels []Scatter // the disturbed first, then the busiest
	Families []Family
}

// Scatter is a channel's recent frames or readings, reduced to a coreset.
type Scatter struct {
	Channel string
	// Heard is how many frames or readings the coreset stands for.
	Heard int
	// Span is how far back they go, and Calm how long ago the last was both severe and lasting.
	Span, Calm time.Duration
	Coreset    []Weighted
	Newest     []Signal
}

// Weighted is a point of a coreset.
type Weighted struct {
	Signal
	Weight uint16
}

// Unmeasured stands in a Signal for what the input does not give.
const Unmeasured = -128

// Signal is one frame or reading, rounded to eight bytes.
type Signal struct {
	RSSI, SNIR int8 // dBm, dB
	// Lift is how far the noise, or without an SNIR the RSSI, lies above its quiet level, in dB.
	Lift int8
	// Delivery is the PDR, or for frames the share that were neither retries nor damaged, in percent.
	Delivery int8
	// Loss is the part of the missing delivery that a weak signal does not explain, in percent.
	Loss int8
	// Hold says how long the disturbance had lasted without a break. At 100 it has outlasted any traffic.
	Hold   int8
	Speed  int8 // m/s
	Traits Traits
}

// Traits are the yes-or-no facts of a Signal.
type Traits uint8

// The traits.
const (
	FromFrame Traits = 1 << iota // not from a trace
	Suspected                    // disturbed while another method saw a jammer
)

// Family is nodes of one sort, grouped by two measures.
type Family struct {
	Name string // such as "stations"
	// X and Y name the measures.
	X, Y   Measure
	Nodes  []Node
	Others int // left out
}

// Measure is an axis of a Family.
type Measure struct {
	Name, Unit string
	// Logarithmic says that the values are powers of ten.
	Logarithmic bool
}

// LeastLogarithm stands for a rate of next to nothing.
const LeastLogarithm = -1

// Node is a station, a host or a node of a trace.
type Node struct {
	Name  string // as captured, so not yet safe to print
	X, Y  float32
	Group uint8
	// Attack is the kind of an open incident that concerns the node, and Attacker says that it is a source of it.
	Attack   string
	Attacker bool
}
