package main

import (
	"github.com/spf13/cobra"

	"github.com/hark/hark/detect/engine"
)

// modelFlags replace shipped models.
type modelFlags struct{}

func (*modelFlags) register(*cobra.Command) {}

func (*modelFlags) apply(*engine.Config) error { return nil }
