package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/live"
	"github.com/hark/hark/capture/unpack"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/tui/inert"
)

// inputFlags describe inputs that do not describe themselves.
type inputFlags struct {
	options input.Options
}

func (f *inputFlags) register(cmd *cobra.Command) {
	cmd.Flags().Var((*siValue)(&f.options.Rate), "rate", "samples a second of raw IQ, or readings a second of a trace without times (250k, 2.048M)")
	registerSignalFlags(cmd, &f.options.Signal)
}

// open opens recordings, merged by time.
func (f *inputFlags) open(paths []string) (capture.Source, error) {
	for _, path := range paths {
		if path == unpack.Stdin && term.IsTerminal(int(os.Stdin.Fd())) {
			return nil, usageError{errors.New("standard input is a terminal; pipe a capture in, as in: tcpdump -U -w - | hark watch -")}
		}
	}
	return input.Open(paths, f.options)
}

// openLive opens an interface, or else pipes and FIFOs, and returns a name for what it opened.
func (f *inputFlags) openLive(device string, paths []string) (source capture.Source, name string, err error) {
	switch {
	case (device == "") == (len(paths) == 0):
		return nil, "", usageError{errors.New("give either -i IFACE, or - to read a pipe")}
	case device != "":
		source, err = live.Interface(device)
		return source, device, err
	}
	f.options.Signal.Start = capture.At(time.Now()) // raw IQ carries no time
	if source, err = f.open(paths); err != nil {
		return nil, "", err
	}
	return live.Pipe(source), inputName(paths), nil
}

// inputName is a short title for the inputs.
func inputName(paths []string) string {
	name := filepath.Base(unpack.Name(paths[0]))
	if len(paths) > 1 {
		name += fmt.Sprintf(" +%d", len(paths)-1)
	}
	return name
}

// analysisFlags are those of every command that runs the detectors.
type analysisFlags struct {
	inputFlags
	models modelFlags
	band   bandFlags
	net    netFlags
	trace  traceFlags
}

func (f *analysisFlags) register(cmd *cobra.Command) {
	f.inputFlags.register(cmd)
	f.models.register(cmd)
	f.band.register(cmd)
	f.net.register(cmd)
	f.trace.register(cmd)
}

func (f *analysisFlags) config() (engine.Config, error) {
	var config engine.Config
	err := errors.Join(f.models.apply(&config), f.band.apply(&config), f.net.apply(&config), f.trace.apply(&config))
	return config, err
}

// warn prints warnings on standard error.
func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "hark: warning:", inert.Text(warning))
	}
}
