// Package inventory keeps a sensor's list of devices in its data folder, and logs those that come and go.
package inventory

import (
	"log/slog"
	"math"
	"path/filepath"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/cmd/hark/internal/sensor/statefile"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/devices"
)

const (
	fileName = "devices"
	// The pause between saves doubles from the first to the longest, which spares a flash card.
	firstPause, longestPause = 5 * time.Second, 5 * time.Minute
	// maxLogged is the most devices that one save tells of.
	maxLogged = 20
)

// File is the place of a sensor's list.
type File = statefile.File[*devices.List]

// In returns the list's place in a data folder.
func In(dir string) *File { return &File{Path: filepath.Join(dir, fileName), Read: devices.Read} }

// Keep saves the timeline's latest list now and then, and once more when stop is closed.
func Keep(file *File, line *timeline.Timeline, log *slog.Logger, failing func(error), stop <-chan struct{}) {
	var saved capture.Time
	var noted map[string]string
	for pause, stopped := firstPause, false; !stopped; pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-stop:
			stopped = true
		}
		list := line.Devices(math.MaxInt64)
		if list == nil || line.Extent().End == 0 || list.At == saved && !stopped {
			continue
		}
		noted = logChanges(log, list, noted)
		if err := file.Save(list); err != nil {
			failing(err)
			continue
		}
		saved = list.At
	}
}

// logChanges tells of the devices that have become new or silent in this run, and returns those that are so now.
func logChanges(log *slog.Logger, list *devices.List, before map[string]string) map[string]string {
	noted, logged := map[string]string{}, 0
	for i := range list.Devices {
		d := &list.Devices[i]
		note := list.Note(d)
		if note == "" || !d.Confirmed || note == "new" && d.First < list.Started {
			continue
		}
		noted[d.Address()] = note
		if before[d.Address()] != note && logged < maxLogged {
			log.Info("a device is "+note, "address", d.Address(), "name", d.Name, "vendor", d.Vendor())
			logged++
		}
	}
	return noted
}
