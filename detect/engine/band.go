package engine

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

// BandConfig sets up the band path.
type BandConfig struct{}

type bandPath struct{}

func newBandPath(_ *Config) (*bandPath, error) { return &bandPath{}, nil }

func (*bandPath) observe(*Run)                 {}
func (*bandPath) judge(detect.Window, *report) {}
func (*bandPath) fill(*timeline.Frame)         {}
