package main

import (
	"github.com/spf13/cobra"

	"github.com/hark/hark/detect/engine"
)

// modelFlags replace shipped models.
type modelFlags struct{ paths []string }

func (f *modelFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.paths, "model", nil, "use a model `FILE` from hark train in the place of a shipped one (repeatable)")
}

func (f *modelFlags) apply(config *engine.Config) error {
	for _, path := range f.paths {
		if err := config.Models.Add(path); err != nil {
			return err
		}
	}
	return nil
}
