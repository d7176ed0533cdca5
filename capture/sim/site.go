package sim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/atomicfile"
	"github.com/hark/hark/capture/merge"
	"github.com/hark/hark/capture/sim/air"
)

const (
	siteFile   = "site.toml"
	siteHeader = "# Written by hark sim.\n"
	maxSensors = 16
	// strideSeconds is how long a carried attacker stays in one place, unless that would take more than maxStrides.
	strideSeconds, maxStrides = 1, 100
)

// sitePart is a scenario's [site] table. It has several sensors hear the air.
type sitePart struct {
	Sensors []Sensor `toml:"sensor"`
	// Path carries the air's first event from its own place through these, in metres, in equal times.
	Path [][2]float64
}

// Sensor is a place that listens, in metres.
type Sensor struct {
	Name string
	X, Y float64
}

var folderName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]*$`)

// recordings plays the scene once for each sensor, with that sensor at the origin. The radios and the attack are
// the same each time; the traffic is alike, but not frame for frame.
func (p *sitePart) recordings(scene *airPart, s setup) ([]Recording, error) {
	if scene == nil || len(p.Sensors) == 0 || len(p.Sensors) > maxSensors {
		return nil, fmt.Errorf("a site needs an air part, and 1 to %d sensors", maxSensors)
	}
	_, labels, err := air.New(air.Scene(*scene), s.seed, s.start, s.duration)
	if err != nil {
		return nil, err
	}
	heard, sources := map[string][]Recording{}, []capture.Source{}
	for i, sensor := range p.Sensors {
		if len(sensor.Name) > 64 || !folderName.MatchString(sensor.Name) || heard[sensor.Name] != nil {
			return nil, errors.New("each sensor needs a name of its own, in small letters, digits, - and _")
		}
		view := *scene
		view.Networks, view.Events = slices.Clone(scene.Networks), p.carry(scene)
		for n := range view.Networks {
			view.Networks[n].X -= sensor.X
			view.Networks[n].Y -= sensor.Y
		}
		for n := range view.Events {
			view.Events[n].X -= sensor.X
			view.Events[n].Y -= sensor.Y
		}
		if heard[sensor.Name], err = view.recordings(s); err != nil {
			return nil, err
		}
		for _, recording := range heard[sensor.Name] {
			sources = append(sources, merge.HeardAt(recording.Source, uint8(i)))
		}
	}
	return []Recording{{merge.New(sources...), labels, func(dir string) (string, error) { return p.save(dir, heard) }}}, nil
}

// carry cuts the first event into strides along the path. Its power stays the same.
func (p *sitePart) carry(scene *airPart) []air.Event {
	if len(p.Path) == 0 || len(scene.Events) == 0 {
		return slices.Clone(scene.Events)
	}
	whole, events := scene.Events[0], slices.Clone(scene.Events[1:])
	path := append([][2]float64{{whole.X, whole.Y}}, p.Path...)
	loss := func(e air.Event) float64 {
		return 10 * cmp.Or(scene.Exponent, 3) * math.Log10(max(math.Hypot(e.X-scene.Networks[0].X, e.Y-scene.Networks[0].Y), 1))
	}
	strides := min(math.Ceil(whole.Seconds/strideSeconds), maxStrides)
	for n := 0.0; n < strides; n++ {
		leg, along := math.Modf(n / strides * float64(len(p.Path)))
		from, to, stride := path[int(leg)], path[int(leg)+1], whole
		stride.X, stride.Y = from[0]+along*(to[0]-from[0]), from[1]+along*(to[1]-from[1])
		stride.At, stride.Seconds = whole.At+n*whole.Seconds/strides, whole.Seconds/strides
		stride.Level = min(whole.Level+loss(whole)-loss(stride), -1)
		events = append(events, stride)
	}
	return events
}

// save writes a folder for each sensor, and the site file that lists them.
func (p *sitePart) save(dir string, heard map[string][]Recording) (string, error) {
	path, text := filepath.Join(dir, siteFile), siteHeader
	if old, _ := os.ReadFile(path); len(old) > 0 && !bytes.HasPrefix(old, []byte(siteHeader)) {
		return "", fmt.Errorf("%s exists and is not from hark sim, so it is left alone; choose another folder", path)
	}
	for _, sensor := range p.Sensors {
		folder := filepath.Join(dir, sensor.Name)
		if err := errors.Join(CheckFolder(folder), os.MkdirAll(folder, 0o755)); err != nil {
			return "", err
		}
		text += fmt.Sprintf("\n[[sensor]]\nname = %q\nx = %g\ny = %g\nfiles = [\n", sensor.Name, sensor.X, sensor.Y)
		for _, recording := range heard[sensor.Name] {
			saved, err := recording.Save(folder)
			if err != nil {
				return "", err
			}
			text += fmt.Sprintf("  %q,\n", sensor.Name+"/"+filepath.Base(saved))
		}
		text += "]\n"
	}
	return path, atomicfile.Write(path, 0o644, func(out io.Writer) error {
		_, err := io.WriteString(out, text)
		return err
	})
}
