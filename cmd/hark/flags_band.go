package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/detect/engine"
)

// registerSignalFlags adds the flags that describe raw IQ. See siValue for frequencies.
func registerSignalFlags(*cobra.Command, *input.SignalOptions) {}

// bandFlags say where the primaries come from.
type bandFlags struct{}

func (*bandFlags) register(*cobra.Command) {}

func (*bandFlags) apply(*engine.Config) error { return nil }

// applyScenario gives the demo the settings that its scenario needs.
func applyScenario(*engine.Config, *sim.Scenario) {}

// burstOutputs are scan's outputs for single bursts.
type burstOutputs struct{}

func (*burstOutputs) register(*cobra.Command) {}

// attach hooks the outputs into config. The function that it returns is called when the scan has ended.
func (*burstOutputs) attach(_ *engine.Config, _ io.Writer, _ bool, _ []string) (finish func() error, _ error) {
	return func() error { return nil }, nil
}
