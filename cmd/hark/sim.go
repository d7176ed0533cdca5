package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture/atomicfile"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/tui/inert"
)

func newSimCommand() *cobra.Command {
	var dir string
	var seed uint64
	var seconds float64
	cmd := &cobra.Command{
		Use:       "sim [SCENARIO -o DIR]",
		Short:     "Write a scenario's recordings and labels, or list the scenarios",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: sim.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listScenarios(cmd.OutOrStdout())
			}
			if dir == "" {
				return cli.Usage(errors.New("give a folder for the recordings with -o DIR"))
			}
			scenario, err := loadScenario(args[0])
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("seconds") {
				scenario.Seconds = seconds
			}
			return saveScenario(cmd.OutOrStdout(), scenario, seed, dir)
		},
	}
	cmd.Flags().StringVarP(&dir, "output", "o", "", "the `DIR` to write to")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the same seed gives the same bytes")
	cmd.Flags().Float64Var(&seconds, "seconds", 0, "run this long, in place of the scenario's own length")
	return cmd
}

func loadScenario(name string) (*sim.Scenario, error) {
	scenario, err := sim.Load(name)
	if errors.Is(err, sim.ErrUnknown) {
		return nil, cli.Usage(err)
	}
	return scenario, err
}

func listScenarios(out io.Writer) error {
	for _, name := range sim.Names() {
		scenario, err := sim.Load(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%-18s %s\n", name, scenario.About)
	}
	return nil
}

func saveScenario(out io.Writer, scenario *sim.Scenario, seed uint64, dir string) error {
	recordings, err := scenario.Recordings(seed)
	if err != nil {
		return err
	}
	if err := errors.Join(sim.CheckFolder(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	var labels []truth.Label
	for _, recording := range recordings {
		path, err := recording.Save(dir)
		if err != nil {
			return err
		}
		fmt.Fprintln(out, inert.Text(path))
		labels = append(labels, recording.Labels...)
	}
	path := filepath.Join(dir, sim.LabelsFile)
	if err := atomicfile.Write(path, 0o644, func(file io.Writer) error { return truth.Write(file, labels) }); err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, inert.Text(path))
	return err
}
