package timeline

// Model describes a loaded model for the Models pane.
type Model struct {
	Detector string
}
