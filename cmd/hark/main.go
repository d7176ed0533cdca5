// Command hark listens to wireless and IoT networks and says when they are attacked.
package main

import (
	"github.com/spf13/cobra"

	"github.com/hark/hark/cmd/internal/cli"
)

// version is set by the release build.
var version string

// commands is filled by the init function of each command's file.
var commands []func() *cobra.Command

func main() { cli.Main(newRoot()) }

func newRoot() *cobra.Command {
	root := cli.Root("hark", "Listen to a wireless or IoT network and say, with evidence, when it is attacked", version)
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}
