// Command hark listens to wireless and IoT networks and says when they are attacked.
package main

import (
	"github.com/spf13/cobra"

	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/cmd/internal/hugeheap"
)

// version is set by the release build.
var version string

func main() {
	if hugeheap.ForScan {
		collectLate(scanGarbage)
	}
	if hugeheap.ForTable {
		collectLate(tableGarbage)
		// A small table takes little longer than the program's start, so the other commands are not built.
		root := bareRoot()
		root.AddCommand(tableCommands()...)
		cli.Main(root)
	}
	cli.Main(newRoot())
}

func tableCommands() []*cobra.Command {
	return []*cobra.Command{newTrainCommand(), newEvalCommand(), newPredictCommand(), newClusterCommand()}
}

func bareRoot() *cobra.Command {
	return cli.Root("hark", "Listen to a wireless or IoT network and say, with evidence, when it is attacked", version)
}

func newRoot() *cobra.Command {
	root := bareRoot()
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("The console:", newDemoCommand(), newReplayCommand(), newWatchCommand())
	group("Recordings:", newScanCommand(), newDevicesCommand(), newFeaturesCommand(), newEnrollCommand(), newSimCommand(), newROCCommand())
	group("The sensor:", newRadiosCommand(), newServeCommand(), newJoinCommand(), newAttachCommand(), newIncidentsCommand(), newAckCommand(), newExportCommand(), newReportCommand(), newBlockCommand(), newNoticeCommand())
	group("Tables:", tableCommands()...)
	return root
}
