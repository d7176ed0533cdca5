package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/cmd/internal/disguise"
	"github.com/hark/hark/cmd/internal/eve"
	"github.com/hark/hark/detect/engine"
)

// caseOutputs are scan's outputs for other tools and for case files.
type caseOutputs struct {
	eve      bool
	disguise disguise.Method
	data     dataFlag
}

func (o *caseOutputs) register(cmd *cobra.Command) {
	o.disguise = disguise.None
	cmd.Flags().BoolVar(&o.eve, "eve", false, "print Suricata's EVE alert and flow records")
	cmd.Flags().Var(&o.disguise, "disguise", "for addresses in --eve flows that are no attack: cryptopan, under the key in --data; tcslr; or none")
	o.data.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("eve", "json")
}

// takesStdout reports whether one of the outputs replaces the report on standard output.
func (o *caseOutputs) takesStdout() bool { return o.eve }

// attach hooks the outputs into config, keeping the callbacks already there. stamp is Engine.Stamp.
// The function that it returns is called when the scan has ended.
func (o *caseOutputs) attach(config *engine.Config, out io.Writer, _ []string, stamp func(capture.Time) capture.Time) (finish func(engine.Summary) error, _ error) {
	if err := o.attachEVE(config, out, stamp); err != nil {
		return nil, err
	}
	return func(engine.Summary) error { return nil }, nil
}

func (o *caseOutputs) attachEVE(config *engine.Config, out io.Writer, stamp func(capture.Time) capture.Time) (err error) {
	switch {
	case !o.eve && o.disguise != disguise.None:
		return usageError{errors.New("--disguise needs --eve")}
	case !o.eve:
		return nil
	}
	var dir string
	if o.disguise == disguise.CryptoPAn {
		if dir, err = o.data.dir(); err != nil {
			return err
		}
	}
	hide, err := o.disguise.Open(dir)
	if err != nil {
		return err
	}
	eve.AttachAlerts(config, out)
	eve.NewFlowLog(out, hide).Attach(config, stamp)
	return nil
}
