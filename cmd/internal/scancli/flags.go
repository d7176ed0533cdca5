// Package scancli holds the flags of every command that reads recordings or runs the detectors.
package scancli

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/pue"
)

// RegisterInput adds the flags that describe inputs that do not describe themselves.
func RegisterInput(cmd *cobra.Command, options *input.Options) {
	cmd.Flags().Var((*siValue)(&options.Rate), "rate", "samples a second of raw IQ, or readings a second of a trace without times (250k, 2.048M)")
	cmd.Flags().Func("format", "the sample `FORMAT` of raw IQ: cu8, cs8, cs16, cf32 or a SigMF datatype", func(name string) error {
		options.Signal.Format = name
		_, err := iq.ParseFormat(name)
		return err
	})
	cmd.Flags().Func("frequency", "the centre frequency of raw IQ, in `HZ` (433.92M)", func(text string) (err error) {
		options.Signal.CentreHz, err = iq.ParseHz(text)
		return err
	})
}

// Detectors are the flags that set up the detectors. The fields are exported so that they can be sent to a cluster.
type Detectors struct {
	Models       []string
	Primaries    string
	Learn        time.Duration
	Unsupervised bool
	PUEMethod    string
	Local        []string
	NoiseFloor   float32
}

// Register adds the flags to a command.
func (f *Detectors) Register(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringArrayVar(&f.Models, "model", nil, "use a model `FILE` from hark train in the place of a shipped one (repeatable)")
	set.StringVar(&f.Primaries, "primaries", "", "the legitimate transmitters: a `FILE` from hark enroll")
	set.DurationVar(&f.Learn, "learn", 0, "take the transmitters of the first `DURATION` of IQ for the legitimate ones")
	set.BoolVar(&f.Unsupervised, "unsupervised", false, "take the largest steady cluster of each channel for its legitimate transmitter")
	set.StringVar(&f.PUEMethod, "pue-method", string(pue.Hardware), "how bursts are compared with a primary: traits, paper or kmeans")
	cmd.MarkFlagsMutuallyExclusive("primaries", "learn", "unsupervised")
	set.StringSliceVar(&f.Local, "local", nil, "a public `PREFIX` whose devices are your own, to be judged for flooding and exfiltration as private ones are")
	set.Float32Var(&f.NoiseFloor, "noise-floor", 0, "a trace's quiet level in `DBM`, such as -95, in place of the one that hark learns")
}

// Config checks the flags and reads the files that they name.
func (f *Detectors) Config() (engine.Config, error) {
	var config engine.Config
	err := errors.Join(f.applyModels(&config), f.applyBand(&config), f.applyNet(&config), f.applyTrace(&config))
	return config, err
}

func (f *Detectors) applyModels(config *engine.Config) error {
	for _, path := range f.Models {
		if err := config.Models.Add(path); err != nil {
			return err
		}
	}
	return nil
}

func (f *Detectors) applyBand(config *engine.Config) error {
	config.Band.PUE = pue.Config{Learn: f.Learn, Unsupervised: f.Unsupervised, Method: pue.Method(f.PUEMethod)}
	switch {
	case f.Learn < 0:
		return cli.Usage(errors.New("--learn takes a positive duration, such as 10s"))
	case f.PUEMethod != "" && !slices.Contains(pue.Methods[:], pue.Method(f.PUEMethod)):
		return cli.Usage(errors.New("--pue-method takes traits, paper or kmeans"))
	case f.Primaries == "":
		return nil
	}
	file, err := os.Open(f.Primaries)
	if err != nil {
		return err
	}
	defer file.Close()
	if config.Band.PUE.Primaries, err = pue.ReadPrimaries(file); err != nil {
		return fmt.Errorf("%s: %w", f.Primaries, err)
	}
	return nil
}

func (f *Detectors) applyNet(config *engine.Config) error {
	for _, text := range f.Local {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return cli.Usage(fmt.Errorf("--local takes a prefix such as 2001:db8:1::/48 or 203.0.113.7/32, not %q", text))
		}
		config.Net.Local = append(config.Net.Local, prefix)
	}
	return nil
}

func (f *Detectors) applyTrace(config *engine.Config) error {
	if !(f.NoiseFloor <= 0 && f.NoiseFloor >= -180) {
		return cli.Usage(errors.New("--noise-floor is in dBm, from -180 up to 0, such as -95"))
	}
	config.Clusters.QuietLevel = f.NoiseFloor
	return nil
}
