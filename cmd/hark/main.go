// Command hark listens to wireless and IoT networks and says when they are attacked.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hark/hark/tui/inert"
)

// version is set by the release build.
var version string

// commands is filled by the init function of each command's file.
var commands []func() *cobra.Command

// errIncidents ends a scan that found something under --fail-on-incident.
var errIncidents = errors.New("incidents found")

// usageError is a fault in the command line that only the command itself can see.
type usageError struct{ error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends hark at once
	os.Exit(execute(ctx, newRoot()))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "hark",
		Short:         "Listen to a wireless or IoT network and say, with evidence, when it is attacked",
		Version:       version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		root.Version = info.Main.Version
	}
	for _, command := range commands {
		root.AddCommand(command())
	}
	return root
}

// execute runs the command line and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	accepted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		accepted = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errIncidents):
		return 3
	}
	fmt.Fprintln(root.ErrOrStderr(), "hark:", inert.Lines(err.Error()))
	if !accepted || errors.As(err, &usageError{}) {
		fmt.Fprintf(root.ErrOrStderr(), "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return 1
}
