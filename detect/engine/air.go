package engine

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

// AirConfig sets up the air path.
type AirConfig struct{}

type airPath struct{}

func newAirPath(_ *Config) (*airPath, error) { return &airPath{}, nil }

func (*airPath) observe(*Run)                 {}
func (*airPath) judge(detect.Window, *report) {}
func (*airPath) fill(*timeline.Frame)         {}
