package capture

import "math"

// Reading is one row of a signal trace. What the trace lacks is NaN or empty.
type Reading struct {
	Node, Channel string  // as the trace spells them
	RSSI, SNIR    float32 // dBm, dB
	PDR           float32 // 0..1
	X, Y          float32 // metres
	Speed         float32 // m/s
	// RelativeSpeed is the node's speed against the source of the interference, in m/s.
	RelativeSpeed float32
}

// NewReading returns a reading of RSSI alone.
func NewReading(rssi float32) Reading {
	unknown := float32(math.NaN())
	return Reading{RSSI: rssi, SNIR: unknown, PDR: unknown, X: unknown, Y: unknown, Speed: unknown, RelativeSpeed: unknown}
}
