// Package cli gives hark's programs one way to end: the same messages and exit statuses.
package cli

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

// ErrIncidents ends a scan that found something under --fail-on-incident.
var ErrIncidents = errors.New("incidents found")

type usageError struct{ error }

// Usage marks a fault in the command line that only the command itself can see.
func Usage(err error) error { return usageError{err} }

// Root returns a program's top command. A release build gives it a version; any other has its module's.
func Root(name, short, version string) *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	return &cobra.Command{Use: name, Short: short, Version: version, SilenceUsage: true, SilenceErrors: true}
}

// Main runs the program until it ends or is interrupted, and exits.
func Main(root *cobra.Command) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	os.Exit(Execute(ctx, root))
}

// Execute runs the command line and returns the exit status.
func Execute(ctx context.Context, root *cobra.Command) int {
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
	case errors.Is(err, ErrIncidents):
		return 3
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), inert.Lines(err.Error()))
	if !accepted || errors.As(err, &usageError{}) {
		fmt.Fprintf(root.ErrOrStderr(), "See '%s --help'.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// Warn prints warnings on standard error.
func Warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintf(cmd.ErrOrStderr(), "%s: warning: %s\n", cmd.Root().Name(), inert.Text(warning))
	}
}
