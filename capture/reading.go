package capture

// Reading is one row of a signal trace. What the trace lacks is NaN.
type Reading struct {
	Node       string
	RSSI, SNIR float32 // dBm, dB
	PDR        float32 // 0..1
	X, Y       float32 // metres
	Speed      float32 // m/s
}
