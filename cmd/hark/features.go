package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
)

func init() { commands = append(commands, newFeaturesCommand) }

// featureTable writes a header to out, and hooks the writing of its rows into config.
type featureTable func(config *engine.Config, out *csvWriter)

// featureCommands is filled by the init function of each kind's file; see newFeatureCommand.
var featureCommands []func() *cobra.Command

// windowTables holds, by detector, the rows that its model reads. Where labels is not nil, each row ends with a label.
var windowTables = map[string]func(config *engine.Config, out *csvWriter, labels []truth.Label){}

func newFeaturesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "features KIND FILE...",
		Short: "Write the features of recordings as CSV",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return cli.Usage(errors.New("name a kind: frames, flows, windows or bursts"))
		},
	}
	for _, command := range featureCommands {
		cmd.AddCommand(command())
	}
	cmd.AddCommand(newWindowsCommand())
	return cmd
}

// newFeatureCommand makes the command for one kind of row. prepare runs once the flags are parsed.
func newFeatureCommand(kind, short string, prepare func() (featureTable, error)) *cobra.Command {
	var flags analysisFlags
	cmd := &cobra.Command{Use: kind + " FILE... | -", Short: short, Args: cobra.MinimumNArgs(1)}
	flags.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		table, tableErr := prepare()
		config, configErr := flags.Config()
		if err := errors.Join(tableErr, configErr); err != nil {
			return err
		}
		source, err := flags.open(paths)
		if err != nil {
			return err
		}
		defer source.Close()
		out := newCSVWriter(cmd.OutOrStdout())
		table(&config, out)
		analysis, err := engine.New(config)
		if err != nil {
			return err
		}
		out.stamp = analysis.Stamp
		summary, err := analysis.Run(cmd.Context(), source)
		if err != nil && summary.Records == 0 {
			return err
		}
		if cli.Warn(cmd, summary.Warnings...); out.lines <= 1 {
			cli.Warn(cmd, fmt.Sprintf("the input gives no %s of this kind", kind))
		}
		return errors.Join(err, out.Flush())
	}
	return cmd
}

func newWindowsCommand() *cobra.Command {
	var detector, labelsPath string
	names := strings.Join(slices.Sorted(maps.Keys(windowTables)), ", ")
	cmd := newFeatureCommand("windows", "The rows that a detector's model reads; with --labels, a training table", func() (featureTable, error) {
		table, ok := windowTables[detector]
		if !ok {
			return nil, cli.Usage(fmt.Errorf("--for takes one of %s", names))
		}
		var labels []truth.Label
		if labelsPath != "" {
			var err error
			if labels, err = truth.Load(labelsPath); err != nil {
				return nil, err
			}
		}
		return func(config *engine.Config, out *csvWriter) { table(config, out, labels) }, nil
	})
	cmd.Flags().StringVar(&detector, "for", detect.Jamming, "the detector: "+names)
	cmd.Flags().StringVar(&labelsPath, "labels", "", "a CSV `FILE` of known events, as hark sim writes; adds a label column")
	return cmd
}
