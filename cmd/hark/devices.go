package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/cmd/hark/internal/sensor/inventory"
	"github.com/hark/hark/cmd/hark/internal/sensor/store"
	"github.com/hark/hark/cmd/internal/cli"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/peergroup"
	"github.com/hark/hark/detect/story"
	"github.com/hark/hark/features/devices"
	"github.com/hark/hark/tui/facts"
	"github.com/hark/hark/tui/inert"
)

type devicesFlags struct {
	analysisFlags
	data dataFlag
	json bool
	// incidents keep only what ties them to devices.
	incidents []detect.Incident
}

func newDevicesCommand() *cobra.Command {
	var flags devicesFlags
	cmd := &cobra.Command{
		Use:     "devices [FILE... | --data DIR]",
		Short:   "List the devices in recordings, or those that a sensor or a hub knows",
		Example: "  hark devices office.pcap\n  hark devices --data /var/lib/hark --json",
		RunE:    flags.list,
	}
	cmd.Flags().BoolVar(&flags.json, "json", false, "print one JSON object a line")
	flags.data.register(cmd)
	flags.register(cmd)
	return cmd
}

func (f *devicesFlags) list(cmd *cobra.Command, paths []string) (err error) {
	var list *devices.List
	switch {
	case len(paths) > 0 && cmd.Flags().Changed("data"):
		return cli.Usage(errors.New("name recordings or --data, not both"))
	case len(paths) > 0:
		list, err = f.scan(cmd, paths)
	default:
		list, err = f.load()
	}
	if list == nil {
		return err
	}
	slices.SortStableFunc(list.Devices, func(a, b devices.Device) int { return devices.ByAddress(&a, &b) })
	out := bufio.NewWriter(cmd.OutOrStdout())
	if lines := deviceLines(list, story.ByParty(story.Among(f.incidents))); f.json {
		encoder := inert.JSONEncoder(out)
		for line := range lines {
			_ = encoder.Encode(line) // a failure shows in Flush
		}
	} else if len(list.Devices) > 0 {
		printDevices(out, lines, len(list.Devices[0].Sightings) > 0)
	} else {
		fmt.Fprintln(out, "No devices. If the network's addresses are not private ones, name them with --local.")
	}
	if list.Evicted > 0 {
		cli.Warn(cmd, "more addresses were heard than the list holds; some that were heard only briefly are left out")
	}
	return errors.Join(err, out.Flush())
}

func (f *devicesFlags) keep(incident detect.Incident) {
	if !incident.Open {
		f.incidents = append(f.incidents, detect.Incident{ID: incident.ID, Victim: incident.Victim, Sources: incident.Sources, Spoofed: incident.Spoofed})
	}
}

// scan returns the devices of what could be read, with the error that stopped it.
func (f *devicesFlags) scan(cmd *cobra.Command, paths []string) (*devices.List, error) {
	config, err := f.Config()
	if err != nil {
		return nil, err
	}
	limitMemory()
	source, err := f.open(paths)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	config.Devices, config.OnIncident = devices.New(nil), f.keep
	summary, err := engine.Analyse(cmd.Context(), source, config)
	if err != nil && summary.Records == 0 {
		return nil, err
	}
	cli.Warn(cmd, summary.Warnings...)
	return config.Devices.Final(), err
}

func (f *devicesFlags) load() (*devices.List, error) {
	dir, err := f.data.dir()
	if err != nil {
		return nil, err
	}
	list, err := inventory.In(dir).Load()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no list of devices: 'hark serve' keeps one, and --data names its folder", dir)
	}
	if err != nil {
		return nil, err
	}
	kept, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	defer kept.Close()
	for entry, err := range kept.Incidents(store.Query{}) {
		if err != nil {
			return nil, err
		}
		entry.Open = false
		f.keep(entry.Incident)
	}
	return list, nil
}

// deviceLine is a device in JSON output.
type deviceLine struct {
	Type      string             `json:"type"`
	Address   string             `json:"address"`
	Addresses []string           `json:"addresses"`
	MAC       string             `json:"mac,omitempty"`
	Vendor    string             `json:"vendor,omitempty"`
	Name      string             `json:"name,omitempty"`
	SSID      string             `json:"ssid,omitempty"`
	Link      string             `json:"link"`
	Network   string             `json:"network,omitempty"`
	MHz       uint16             `json:"mhz,omitempty"`
	Signal    int8               `json:"signal,omitempty"`
	FirstSeen capture.Time       `json:"first_seen"`
	LastSeen  capture.Time       `json:"last_seen"`
	Sent      devices.Traffic    `json:"sent"`
	Received  devices.Traffic    `json:"received"`
	Frames    devices.Traffic    `json:"frames,omitzero"`
	Services  []string           `json:"services"`
	Peers     []string           `json:"peers"`
	Group     string             `json:"group"`
	Note      string             `json:"note,omitempty"`
	Incidents []int64            `json:"incidents"`
	Sensors   []devices.Sighting `json:"sensors,omitempty"`

	device *devices.Device
}

func deviceLines(list *devices.List, incidents story.Parties) iter.Seq[deviceLine] {
	groups := peergroup.Of(list.Devices)
	return func(yield func(deviceLine) bool) {
		for i := range list.Devices {
			d := &list.Devices[i]
			line := deviceLine{
				Type: "device", Address: d.Address(), Addresses: append([]string{}, d.Addresses()...), MAC: d.MAC.String(), Vendor: d.Vendor(),
				Name: d.Name, SSID: d.SSID, Link: d.Role.String(), Network: d.Network.String(), MHz: d.Channel.MHz, Signal: d.Signal,
				FirstSeen: d.First, LastSeen: d.Last, Sent: d.Sent, Received: d.Received, Frames: d.Frames,
				Services: append([]string{}, d.Offers()...), Peers: []string{}, Group: string(groups[i]), Note: list.Note(d), Incidents: []int64{},
				Sensors: d.Sightings, device: d,
			}
			for _, peer := range devices.Commonest(d.Peers[:]) {
				line.Peers = append(line.Peers, peer.String())
			}
			for _, incident := range incidents.Of(d) {
				line.Incidents = append(line.Incidents, incident.ID)
			}
			if !yield(line) {
				return
			}
		}
	}
}

func printDevices(out io.Writer, lines iter.Seq[deviceLine], atHub bool) {
	const mostListed = 3
	few := func(items []string) string {
		if len(items) > mostListed {
			items = append(items[:mostListed], "+"+strconv.Itoa(len(items)-mostListed))
		}
		return strings.Join(items, ",")
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	header := "ADDRESS\tMAC\tVENDOR\tNAME\tLINK\tFIRST SEEN (UTC)\tLAST SEEN\tTRAFFIC\tSERVICES\tUSUAL PEER\tGROUP\tINCIDENTS\tNOTE"
	if atHub {
		header += "\tSENSORS"
	}
	fmt.Fprintln(table, header)
	for line := range lines {
		var ids []string
		for _, id := range line.Incidents {
			ids = append(ids, strconv.FormatInt(id, 10))
		}
		cells := []string{
			few(line.Addresses), line.MAC, line.Vendor, facts.Name(line.device), line.Link,
			line.FirstSeen.UTC().Format(time.DateTime), line.LastSeen.UTC().Format(time.DateTime), facts.Bytes(line.device.Bytes()),
			few(line.Services), append(line.Peers, "")[0], line.Group, few(ids), line.Note,
		}
		if atHub {
			cells = append(cells, few(facts.Sensors(line.device)))
		}
		for i, cell := range cells {
			cells[i] = cmp.Or(inert.Text(cell), "-")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a failure shows when out is flushed
}
