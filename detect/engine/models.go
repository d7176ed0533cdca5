package engine

import "github.com/hark/hark/detect/timeline"

// Models holds the learned models of the detectors. Its zero value stands for the shipped ones.
type Models struct{}

func (Models) describe() []timeline.Model { return nil }
