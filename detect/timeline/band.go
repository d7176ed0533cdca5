package timeline

// Band is the state of the spectrum.
type Band struct {
	LowHz, HighHz float64
}
