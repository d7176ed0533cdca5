package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hark/hark/detect/engine"
)

// traceFlags say what a signal trace cannot show by itself.
type traceFlags struct {
	noiseFloor float32
}

func (f *traceFlags) register(cmd *cobra.Command) {
	cmd.Flags().Float32Var(&f.noiseFloor, "noise-floor", 0, "a trace's quiet level in `DBM`, such as -95, in place of the one that hark learns")
}

func (f *traceFlags) apply(config *engine.Config) error {
	if !(f.noiseFloor <= 0 && f.noiseFloor >= -180) {
		return usageError{errors.New("--noise-floor is in dBm, from -180 up to 0, such as -95")}
	}
	config.Clusters.QuietLevel = f.noiseFloor
	return nil
}
