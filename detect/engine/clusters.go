package engine

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

// ClustersConfig sets up the clusters path.
type ClustersConfig struct{}

type clustersPath struct{}

func newClustersPath(_ *Config) (*clustersPath, error) { return &clustersPath{}, nil }

func (*clustersPath) observe(*Run)                 {}
func (*clustersPath) judge(detect.Window, *report) {}
func (*clustersPath) fill(*timeline.Frame)         {}
