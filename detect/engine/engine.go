package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/detect/site"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/packet"
)

const (
	step        = capture.Time(detect.Step)
	maxWarnings = 100
)

// Engine analyses one source. It is the last of three stages: it runs the late paths, and joins all verdicts into incidents.
type Engine struct {
	config   Config
	paths    []*registry.Paths // by sensor
	tracker  *detect.Tracker
	site     *site.Listener     // or nil
	across   *registry.SitePath // with it
	report   registry.Report
	verdicts []detect.Verdict // of all sensors
	run      detect.Run

	window   endedWindow // the last
	hearing  hearing
	origin   capture.Time
	stamps   shifts // how far the analysis runs ahead of the input's stamps
	skipped  shifts // how much silence the timeline has left out
	summary  Summary
	greatest []detect.Status
	// reported are the statuses from which those of the summary were settled, and calm says that nothing else bore on them.
	reported []detect.Status
	calm     bool
}

// New builds an engine. It starts nothing.
func New(config Config) *Engine {
	e := &Engine{config: config}
	e.pathsOf(0)
	e.startSite()
	e.tracker = detect.NewTracker(cmp.Or(config.FirstID, 1), e, e.publish)
	e.report.Tracker = e.tracker
	for _, name := range registry.Names {
		e.greatest = append(e.greatest, detect.Status{Detector: name})
	}
	e.summary.Statuses = slices.Clone(e.greatest)
	e.hearing.statuses = make([]accountedStatus, len(registry.Names))
	if config.Timeline != nil {
		config.Timeline.SetModels(config.Models.Describe())
	}
	return e
}

// pathsOf returns a sensor's own paths, and so its own baselines.
func (e *Engine) pathsOf(sensor uint8) *registry.Paths {
	for len(e.paths) <= int(sensor) {
		e.paths = append(e.paths, e.config.LatePaths(e.config.Timeline != nil && len(e.paths) == 0))
	}
	return e.paths[sensor]
}

// Analyse runs a new engine over a source.
func Analyse(ctx context.Context, source capture.Source, config Config) (Summary, error) {
	return New(config).Run(ctx, source)
}

// Run analyses the source until it ends or fails or ctx is done, and then judges what is pending, so the
// summary and the incidents cover all that was read. The caller closes the source, which ends a waiting read.
func (e *Engine) Run(ctx context.Context, source capture.Source) (Summary, error) {
	// The stages share so many batches: enough to even out a slow window, and fewer if each holds its records' bytes too.
	handPackets, inFlight := e.config.OnRun != nil, 24
	if handPackets {
		inFlight = 8
	}
	free, decoded, ready := make(chan *batch, inFlight), make(chan *batch, inFlight), make(chan *batch, inFlight)
	resume, stop := make(chan struct{}), make(chan struct{})
	defer close(stop)
	for range inFlight {
		free <- new(batch)
	}
	go (&reader{source: source, handPackets: handPackets}).run(free, decoded, stop)
	go (&early{options: e.config.Options, timeline: e.config.Timeline, out: ready, resume: resume}).work(ctx, decoded)
	b := <-ready
	for ; b.err == nil || b.agenda.partial; b = <-ready {
		e.consume(b)
		if b.agenda.partial {
			resume <- struct{}{}
		} else {
			free <- b
		}
	}
	e.consume(b)
	err := b.err
	if errors.Is(err, io.EOF) {
		err = nil
	}
	e.finish(err)
	return e.summary, err
}

// Stamp converts a time of the analysis, as in rows and runs, to the time as the input stamped it.
// They differ only after the input's time has stepped back. Call it from a callback.
func (e *Engine) Stamp(t capture.Time) capture.Time { return t.Add(-e.stamps.at(t)) }

// Position places a time of the analysis on the timeline. Call it from a callback.
func (e *Engine) Position(t capture.Time) time.Duration {
	return max(t.Sub(e.origin)-e.skipped.at(t), 0)
}

func (e *Engine) consume(b *batch) {
	e.warn(b.warnings...)
	a := &b.agenda
	e.origin = a.origin
	cache.PrefetchRows(b.marks)
	cache.PrefetchRows(a.windows)
	cache.PrefetchRows(a.report.Statuses)
	ends := a.ends
	for _, task := range a.tasks {
		switch task.action {
		case shiftClock:
			e.stamps.add(b.shifts[task.at])
			e.warn("time steps back in the input; the analysis carries on across the step")
		case observeRun:
			e.observe(b, int(task.at))
		case judgeWindow:
			e.judge(&a.windows[task.at], &a.report, ends)
			ends = ends[len(e.paths):]
		case appendFrame:
			e.appendFrame(a.frames[task.at])
		}
	}
}

func (e *Engine) observe(b *batch, at int) {
	run := &b.marks[at]
	b.setRun(&e.run, at)
	b.prefetch(at)
	if e.summary.Records == 0 {
		e.summary.Start = e.Stamp(run.first)
	}
	e.hearing.lastRecord = run.last
	e.summary.Account.Add(b.entries[b.marks[at-1].records:run.records]...)
	e.summary.End, e.summary.Records, e.summary.Bytes = e.Stamp(run.last), run.number, e.summary.Bytes+run.bytes
	if e.config.OnRun != nil {
		e.config.OnRun(&e.run)
	}
	if e.site != nil {
		e.site.Observe(int(run.sensor), &e.run)
	}
	e.pathsOf(run.sensor).Observe(&e.run)
}

// judge ends a window. Each sensor's part of the early report lies between two of the marks.
func (e *Engine) judge(ended *endedWindow, early *registry.Report, marks []registry.Mark) {
	if ended.skipped != e.window.skipped {
		e.skipped.add(shift{ended.End - 1, ended.skipped})
	}
	e.window, e.summary.Dropped, e.summary.Outages = *ended, ended.dropped, ended.outages.reasons()
	window, r := ended.Window, &e.report
	e.verdicts, r.Statuses, r.Warnings = e.verdicts[:0], r.Statuses[:0], r.Warnings[:0]
	for sensor, paths := range e.paths {
		earlier := len(r.Statuses)
		r.Resume(early, marks[sensor], marks[sensor+1])
		paths.Judge(window, r)
		for i := range r.Verdicts {
			if sensor < len(e.config.Sensors) {
				r.Verdicts[i].Sensor = e.config.Sensors[sensor]
			}
			e.verdicts = append(e.verdicts, r.Verdicts[i])
		}
		if e.site != nil {
			e.across.Take(sensor, window, r)
			e.site.Note(sensor, window, r.Verdicts, r.Statuses[earlier:])
		}
	}
	if e.site != nil {
		e.verdicts = append(e.verdicts, e.across.Judge(window, r)...)
		var troubles []string
		e.verdicts, troubles = e.site.Judge(window, e.verdicts)
		e.warn(troubles...)
	}
	e.warn(r.Warnings...)
	for i := 0; i < len(r.Notices) && len(e.summary.Notices) < maxWarnings; i++ {
		e.summary.Notices = append(e.summary.Notices, r.Notices[i])
	}
	r.Notices = r.Notices[:0]
	e.tracker.Update(window, e.verdicts)
	e.settleStatuses()
	if e.config.OnWindow != nil {
		e.config.OnWindow(window, &e.summary)
	}
}

func (e *Engine) publish(incident detect.Incident) {
	e.place(&incident)
	e.summary.Incidents = max(e.summary.Incidents, int(incident.ID-cmp.Or(e.config.FirstID, 1))+1)
	e.greatest[slices.Index(registry.Names, incident.Detector)] = detect.Status{Detector: incident.Detector, State: detect.Alarm}
	if e.config.OnIncident != nil {
		e.config.OnIncident(incident)
	}
	if e.config.Timeline != nil {
		e.config.Timeline.Report(incident)
	}
}

// appendFrame completes a frame that the early paths have filled in.
func (e *Engine) appendFrame(frame *timeline.Frame) {
	frame.Start, frame.End, frame.Statuses = e.Stamp(frame.Start), e.Stamp(frame.End), e.summary.Statuses
	frame.Discarded = packet.Spell(e.summary.Account.Discarded())
	e.paths[0].Fill(frame)
	e.site.Fill(frame)
	e.config.Timeline.Append(frame)
}

func (e *Engine) finish(err error) {
	for i, status := range e.greatest {
		e.greatest[i] = registry.Qualify(status, &e.summary.Account)
	}
	e.summary.Statuses = e.greatest
	for _, outcome := range []packet.Outcome{packet.UnreadLink, packet.Untimed, packet.Cut} {
		if n := e.summary.Account.Count(outcome); n > 0 {
			e.warn(fmt.Sprintf("%d records are %s, and were not judged", n, outcome))
		}
	}
	if n := e.tracker.Refused; n > 0 {
		e.warn(fmt.Sprintf("%d verdicts came past the limit of %d open incidents", n, detect.MaxOpen))
	}
	if e.config.Timeline != nil {
		e.config.Timeline.Finish(err)
	}
}

func (e *Engine) warn(warnings ...string) {
	for _, warning := range warnings {
		if len(e.summary.Warnings) == maxWarnings || slices.Contains(e.summary.Warnings, warning) {
			continue
		}
		e.summary.Warnings = append(e.summary.Warnings, warning)
		if e.config.Timeline != nil {
			e.config.Timeline.Warn(warning)
		}
	}
}
