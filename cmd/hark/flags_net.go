package main

import (
	"fmt"
	"net/netip"

	"github.com/spf13/cobra"

	"github.com/hark/hark/detect/engine"
)

// netFlags describe the watched network.
type netFlags struct{ local []string }

func (f *netFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.local, "local", nil, "a public `PREFIX` whose devices are your own, to be judged for flooding and exfiltration as private ones are")
}

func (f *netFlags) apply(config *engine.Config) error {
	for _, text := range f.local {
		prefix, err := netip.ParsePrefix(text)
		if err != nil {
			return usageError{fmt.Errorf("--local takes a prefix such as 2001:db8:1::/48 or 203.0.113.7/32, not %q", text)}
		}
		config.Net.Local = append(config.Net.Local, prefix)
	}
	return nil
}
