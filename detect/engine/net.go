package engine

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

// NetConfig sets up the net path.
type NetConfig struct{}

type netPath struct{}

func newNetPath(_ *Config) (*netPath, error) { return &netPath{}, nil }

func (*netPath) observe(*Run)                 {}
func (*netPath) judge(detect.Window, *report) {}
func (*netPath) fill(*timeline.Frame)         {}
