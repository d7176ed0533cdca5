// Command hark listens to wireless and IoT networks and says when they are attacked.
package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hark/hark/cmd/internal/cli"
)

// version is set by the release build.
var version string

func main() { cli.Main(newRoot()) }

func newRoot() *cobra.Command {
	root := cli.Root("hark", "Listen to a wireless or IoT network and say, with evidence, when it is attacked", version)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("The console:", newDemoCommand(), newReplayCommand(), newWatchCommand())
	group("Recordings:", newScanCommand(), newFeaturesCommand(), newEnrollCommand(), newSimCommand(), newROCCommand())
	group("The sensor:", newServeCommand(), newAttachCommand(), newIncidentsCommand(), newExportCommand())
	group("Tables:", roomy(newTrainCommand()), roomy(newEvalCommand()), roomy(newPredictCommand()), roomy(newClusterCommand()))
	return root
}

// roomy spares a command the garbage collections of its first 64 MB, which cost a small table a fifth of its time.
func roomy(cmd *cobra.Command) *cobra.Command {
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// The ballast counts towards the heap, but is never touched and so takes no memory.
		defer runtime.KeepAlive(make([]byte, 64<<20))
		return run(cmd, args)
	}
	return cmd
}
