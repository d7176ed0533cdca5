package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/pue"
)

// registerSignalFlags adds the flags that describe raw IQ.
func registerSignalFlags(cmd *cobra.Command, options *input.SignalOptions) {
	cmd.Flags().Func("format", "the sample `FORMAT` of raw IQ: cu8, cs8, cs16, cf32 or a SigMF datatype", func(name string) error {
		options.Format = name
		_, err := iq.ParseFormat(name)
		return err
	})
	cmd.Flags().Func("frequency", "the centre frequency of raw IQ, in `HZ` (433.92M)", func(text string) (err error) {
		options.CentreHz, err = iq.ParseHz(text)
		return err
	})
}

// bandFlags say where the primaries come from.
type bandFlags struct {
	primaries    string
	learn        time.Duration
	unsupervised bool
	method       string
}

func (f *bandFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.primaries, "primaries", "", "the legitimate transmitters: a `FILE` from hark enroll")
	cmd.Flags().DurationVar(&f.learn, "learn", 0, "take the transmitters of the first `DURATION` of IQ for the legitimate ones")
	cmd.Flags().BoolVar(&f.unsupervised, "unsupervised", false, "take the largest steady cluster of each channel for its legitimate transmitter")
	cmd.Flags().StringVar(&f.method, "pue-method", string(pue.Hardware), "how bursts are compared with a primary: traits, paper or kmeans")
	cmd.MarkFlagsMutuallyExclusive("primaries", "learn", "unsupervised")
}

func (f *bandFlags) apply(config *engine.Config) error {
	config.Band.PUE = pue.Config{Learn: f.learn, Unsupervised: f.unsupervised, Method: pue.Method(f.method)}
	switch {
	case f.learn < 0:
		return usageError{errors.New("--learn takes a positive duration, such as 10s")}
	case f.method != "" && !slices.Contains(pue.Methods[:], pue.Method(f.method)):
		return usageError{errors.New("--pue-method takes traits, paper or kmeans")}
	case f.primaries == "":
		return nil
	}
	file, err := os.Open(f.primaries)
	if err != nil {
		return err
	}
	defer file.Close()
	if config.Band.PUE.Primaries, err = pue.ReadPrimaries(file); err != nil {
		return fmt.Errorf("%s: %w", f.primaries, err)
	}
	return nil
}

// applyScenario gives the demo the settings that its scenario needs, unless the flags name the primaries.
func applyScenario(config *engine.Config, scenario *sim.Scenario) {
	if c := &config.Band.PUE; scenario.Band != nil && c.Primaries == nil && c.Learn == 0 && !c.Unsupervised {
		c.Learn = time.Duration(scenario.Band.Learn * float64(time.Second))
	}
}
