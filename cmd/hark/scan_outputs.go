package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect/engine"
)

// caseOutputs are scan's outputs for other tools and for case files.
type caseOutputs struct{}

func (*caseOutputs) register(*cobra.Command) {}

// takesStdout reports whether one of the outputs replaces the report on standard output.
func (*caseOutputs) takesStdout() bool { return false }

// attach hooks the outputs into config, keeping the callbacks already there. stamp is Engine.Stamp.
// The function that it returns is called when the scan has ended.
func (*caseOutputs) attach(_ *engine.Config, _ io.Writer, _ []string, _ func(capture.Time) capture.Time) (finish func(engine.Summary) error, _ error) {
	return func(engine.Summary) error { return nil }, nil
}
