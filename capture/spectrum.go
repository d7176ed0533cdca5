package capture

// Samples describes the raw IQ in a record's Data. The record's Time is that of its first sample.
type Samples struct {
	Format   string // a SigMF datatype, such as "ci8" or "cf32_le"
	CentreHz float64
	RateHz   float64
	First    int64 // index of the first sample in the recording
}

// Sweep is one pass of a spectrum analyser over evenly spaced bins.
type Sweep struct {
	LowHz, StepHz float64
	PowerDB       []float32 // NaN where nothing was measured
}
