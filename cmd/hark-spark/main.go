// Command hark-spark runs hark's scans and trainings on a Spark cluster.
package main

import (
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/cmd/hark-spark/internal/spark"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/cmd/internal/hugeheap"
	"github.com/hark/hark/tui/inert"
)

// version is set by the release build.
var version string

func main() {
	signal.Ignore(syscall.SIGPIPE) // under `| head`, a write must fail and not kill, so that the job is cancelled
	cli.Main(newRoot())
}

func newRoot() *cobra.Command {
	root := cli.Root("hark-spark", "Scan archives of recordings, and train on large tables, on a Spark cluster", version)
	root.AddCommand(newScanCommand(), newTrainCommand(), &cobra.Command{
		Use:    spark.TaskCommand + " STAGE USER",
		Short:  "Run tasks on an executor",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			hugeheap.Prefer()
			err := spark.Serve(cmd.Context(), args, cmd.InOrStdin(), cmd.OutOrStdout())
			if err != nil { // Spark reports only what it has read of standard error by the time the process ends
				cmd.PrintErrln("hark-spark:", inert.Lines(err.Error()))
				time.Sleep(500 * time.Millisecond)
			}
			return err
		},
	})
	return root
}
