package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/capture/sim/traffic"
	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/detect/learn/train"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/host"
	"github.com/hark/hark/features/packet"
	"github.com/hark/hark/features/table"
)

// example is one labelled row of a scene.
type example struct {
	features []float32
	class    string
}

func (e example) appendTo(t *table.Table, scene string) {
	values := make([]float64, len(e.features))
	for i, feature := range e.features {
		values[i] = float64(feature)
	}
	t.Append(values, scene, e.class)
}

// labeller ends a window of a scene, in place of the detectors, and returns its rows.
type labeller func(monitor *host.Monitor, window detect.Window) []example

// trainingSet says how a detector's table is drawn from the simulator's families. Tests use seeds from 2,000,000.
type trainingSet struct {
	slot model.Slot
	// attacks and innocents are how many scenes of such a family to play, where each of its first ten gives rows.
	attacks, innocents int
	rows               int // the most to keep of a scene
	// label makes the labeller of one scene.
	label func(labels []truth.Label, random *rand.Rand) labeller
	// lab, if set, is a folder of captures to learn from too, each NAME.pcap with its labels in NAME.csv.
	lab string
}

// scenes says how many scenes of a family to play, given how many of its first ten gave rows. An innocent family
// that seldom gives one is played the more, as its few rows are the likeliest false alarms.
func (s trainingSet) scenes(useful int, attack bool) int {
	if attack || useful == 0 {
		return s.attacks * useful / 10
	}
	return s.innocents * 10 / max(useful, 5)
}

func (s trainingSet) table(ctx context.Context) (*table.Table, error) {
	t := table.New(append(append([]string{}, s.slot.Features...), "scene", "label")...)
	for _, family := range traffic.Families() {
		useful, rows, attack := 0, 0, false
		for seed, scenes := 0, 10; seed < scenes && ctx.Err() == nil; seed++ {
			source, labels, err := family.Play(uint64(seed), sim.Start)
			if err != nil {
				return nil, fmt.Errorf("%s %d: %w", family.Name, seed, err)
			}
			attack = attack || slices.ContainsFunc(labels, func(l truth.Label) bool { return l.Detector == s.slot.Detector })
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			examples, err := replay(source, s.label(labels, random))
			if err != nil {
				return nil, err
			}
			// The first row decides how soon an attack is found, and the rest are much alike.
			if rest := examples[min(len(examples), 1):]; len(examples) > 0 {
				random.Shuffle(len(rest), func(i, j int) { rest[i], rest[j] = rest[j], rest[i] })
				useful++
			}
			for _, l := range examples[:min(len(examples), s.rows)] {
				l.appendTo(t, fmt.Sprint(family.Name, "-", seed))
				rows++
			}
			if seed == 9 {
				scenes = s.scenes(useful, attack)
			}
		}
		log.Printf("%s: %d rows from %d scenes of %s", s.slot.Detector, rows, useful, family.Name)
	}
	if s.lab != "" {
		if err := s.appendLab(t); err != nil {
			return nil, err
		}
	}
	return t, ctx.Err()
}

// appendLab adds the rows of the lab's captures.
func (s trainingSet) appendLab(t *table.Table) error {
	paths, err := filepath.Glob(filepath.Join(s.lab, "*.pcap"))
	if err != nil || len(paths) == 0 {
		return fmt.Errorf("%s holds no captures", s.lab)
	}
	for _, path := range paths {
		labels, err := truth.Load(strings.TrimSuffix(path, ".pcap") + ".csv")
		if err != nil {
			return err
		}
		source, err := input.Open([]string{path}, input.Options{})
		if err != nil {
			return err
		}
		examples, err := replay(source, s.label(labels, rand.New(rand.NewPCG(0, 0))))
		if err := errors.Join(err, source.Close()); err != nil {
			return err
		}
		for _, l := range examples {
			l.appendTo(t, filepath.Base(path))
		}
	}
	return nil
}

// replay runs a monitor over a scene. The engine cannot serve, as its rows depend on the models that are being replaced.
func replay(source capture.Source, label labeller) (examples []example, _ error) {
	var decoder packet.Decoder
	var rows packet.Rows
	var window detect.Window
	var number uint64
	var steps [1]flow.Step
	tracker, monitor := flow.NewTracker(host.FlowLimits), host.NewMonitor(host.Options{})
	end := func() {
		examples = append(examples, label(monitor, window)...)
		monitor.Expire(window.End, tracker.Expire(nil, window.End, window.Last))
	}
	err := capture.Each(source, func(record *capture.Record) error {
		number++
		if number == 1 {
			window.End = record.Time.Add(detect.Step)
		}
		for ; record.Time >= window.End; window.Start, window.End = window.End, window.End.Add(detect.Step) {
			end()
		}
		rows.Reset()
		decoder.Decode(&rows, record, number)
		tracker.Track(steps[:], rows.Packets)
		monitor.Observe(rows.Packets, steps[:])
		return nil
	})
	window.Last = true
	end()
	return examples, err
}

// build trains on the trainingSet, holding whole scenes out for the figures, and saves the models.
func (s trainingSet) build(ctx context.Context, options train.Options, path string) error {
	t, err := s.table(ctx)
	if err != nil {
		return err
	}
	options.Label, options.SplitBy, options.Holdout, options.NoAudit, options.Refit, options.Seed = "label", "scene", 0.2, true, true, 1
	options.Linear = true // the features are shares and logarithms already
	options.Note = "Trained on simulated traffic alone; the figures are of simulated scenes that were held out."
	if s.lab != "" {
		options.Note = "Trained on simulated traffic and a lab's captures; the figures are of scenes that were held out."
	}
	report, err := train.Run(ctx, t, options)
	if err != nil {
		return err
	}
	for _, result := range report.Results {
		log.Printf("%s: %+v: balanced accuracy %.3f", s.slot.Detector, result.Settings, result.Metrics.BalancedAccuracy)
	}
	return report.Models().Save(path)
}
