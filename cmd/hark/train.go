package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/cmd/internal/traincli"
	"github.com/hark/hark/detect/learn/train"
	"github.com/hark/hark/features/table"
	"github.com/hark/hark/tui/chart"
	"github.com/hark/hark/tui/progress"
)

func newTrainCommand() *cobra.Command {
	var flags traincli.Flags
	cmd := &cobra.Command{
		Use:   "train TABLE... --label COLUMN --method METHOD -o MODEL",
		Short: "Train and test a model on labelled tables",
		Long: "Train a model on labelled tables, and test it on rows that it has not seen. Columns that give the label away\n" +
			"are left out. A flag that takes a LIST compares every combination, and the best is saved.",
		Example: "  hark train flows.csv --label Label --benign BENIGN --method svm --tune -o flows.model\n" +
			"  hark train a.csv b.csv.gz --method nb,knn,svm --balance none,mtl --split-by file",
		Args: cobra.MinimumNArgs(1),
	}
	flags.Register(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		options, err := flags.Options()
		if err != nil {
			return cli.Usage(err)
		}
		if err := flags.CheckOutput(paths); err != nil {
			return err
		}
		bar := progress.New(cmd.ErrOrStderr())
		defer bar.Clear()
		options.Progress, options.Consume = bar.Set, true
		t, err := table.Read(cmd.Context(), paths, table.Options{Packed: true, Text: []string{options.Label}, Progress: readingProgress(bar)})
		var report *train.Report
		if err == nil {
			report, err = train.Run(cmd.Context(), t, options)
		}
		if cmd.Context().Err() != nil {
			return errors.New("interrupted; nothing was written")
		} else if err != nil {
			return err
		}
		bar.Clear()
		return flags.Finish(cmd.OutOrStdout(), report)
	}
	return cmd
}

func readingProgress(bar *progress.Bar) func(rows int) {
	return func(rows int) { bar.Set("read "+chart.Plural(rows, "row"), -1) }
}
