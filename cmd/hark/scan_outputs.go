package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/atomicfile"
	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/capture/unpack"
	"github.com/hark/hark/cmd/hark/internal/export/disguise"
	"github.com/hark/hark/cmd/hark/internal/export/eve"
	"github.com/hark/hark/cmd/hark/internal/export/report"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/timeline"
)

// caseOutputs are scan's outputs for other tools and for case files.
type caseOutputs struct {
	eve      bool
	disguise disguise.Method
	data     dataFlag
	report   string
	command  *cobra.Command
}

func (o *caseOutputs) register(cmd *cobra.Command) {
	o.command, o.disguise = cmd, disguise.None
	cmd.Flags().BoolVar(&o.eve, "eve", false, "print Suricata's EVE alert and flow records")
	cmd.Flags().Var(&o.disguise, "disguise", "for addresses in --eve flows that are no attack: cryptopan, under the key in --data; tcslr; or none")
	o.data.register(cmd)
	cmd.Flags().StringVar(&o.report, "report", "", "also write one self-contained page, with the timeline and charts, to `FILE.html`")
	cmd.MarkFlagsMutuallyExclusive("eve", "json")
}

// takesStdout reports whether one of the outputs replaces the report on standard output.
func (o *caseOutputs) takesStdout() bool { return o.eve }

// attach hooks the outputs into config, keeping the callbacks already there. stamp is Engine.Stamp.
// The function that it returns is called when the scan has ended.
func (o *caseOutputs) attach(config *engine.Config, out io.Writer, paths []string, stamp func(capture.Time) capture.Time) (finish func(engine.Summary) error, _ error) {
	if err := o.attachEVE(config, out, stamp); err != nil {
		return nil, err
	}
	if o.report == "" {
		return func(engine.Summary) error { return nil }, nil
	}
	if err := checkPagePath("--report", o.report); err != nil {
		return nil, cli.Usage(err)
	}
	if _, err := os.Stat(filepath.Dir(o.report)); err != nil {
		return nil, fmt.Errorf("--report: %w", err)
	}
	config.Timeline = timeline.New(timeline.About{})
	// A digest takes about as long as the scan, so it is made meanwhile.
	identified := sync.OnceValues(func() ([]report.Input, error) { return identify(paths) })
	go identified() //nolint:errcheck // it is asked again
	return func(summary engine.Summary) error {
		defer config.Timeline.Close()
		inputs, err := identified()
		if err != nil {
			return err
		}
		scan := report.Case{Title: inputName(paths), Version: o.command.Root().Version, Summary: summary, Timeline: config.Timeline, Inputs: inputs}
		return atomicfile.Write(o.report, 0o600, scan.Write)
	}, nil
}

func identify(paths []string) (inputs []report.Input, _ error) {
	var files []string
	for _, path := range paths {
		files = append(files, path)
		for _, half := range []string{iq.Base(path) + iq.MetaExtension, iq.Base(path) + iq.DataExtension} {
			if _, err := os.Stat(half); err == nil && half != path {
				files = append(files, half)
			}
		}
	}
	for _, path := range files {
		input := report.Input{Name: unpack.Name(path)}
		if rereadable([]string{path}) {
			var err error
			if input, err = report.Identify(path); err != nil {
				return nil, err
			}
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

func (o *caseOutputs) attachEVE(config *engine.Config, out io.Writer, stamp func(capture.Time) capture.Time) (err error) {
	switch {
	case !o.eve && o.disguise != disguise.None:
		return cli.Usage(errors.New("--disguise needs --eve"))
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
	eve.AttachAlerts(config, out, o.disguise != disguise.None)
	eve.NewFlowLog(out, hide).Attach(config, stamp)
	return nil
}
