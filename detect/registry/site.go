package registry

import (
	"slices"

	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/pue"
)

// SitePath runs the methods that compare sensors, and measures emulators.
type SitePath struct {
	sensors []string
	onLevel func(sensor int, verdict *detect.Verdict, dBm float64)
	places  pue.Places
	echoes  []pue.Echo
}

// SitePath returns a path that tells onLevel how strongly a sensor hears the emulator of a verdict.
func (o Options) SitePath(sensors []string, onLevel func(sensor int, verdict *detect.Verdict, dBm float64)) *SitePath {
	return &SitePath{sensors: sensors, onLevel: onLevel, places: pue.Places{OnBurst: o.Band.OnPlace}}
}

// Take is given each sensor's report in turn.
func (p *SitePath) Take(sensor int, window detect.Window, report *Report) {
	bursts := report.bursts
	report.bursts = nil
	if len(bursts) == 0 {
		return
	}
	for i := range report.Verdicts {
		verdict := &report.Verdicts[i]
		if dBm, heard := pue.EmulatorLevel(bursts, verdict.Subject); heard && verdict.Detector == pue.Name {
			p.onLevel(sensor, verdict, dBm)
		}
	}
	if len(p.sensors) > 1 && sensor < len(p.sensors) {
		p.echoes = p.echoes[:0]
		for i := range bursts {
			p.echoes = bursts[i].AppendEchoes(p.echoes)
		}
		p.places.Add(p.sensors[sensor], window.End, p.echoes)
	}
}

// Judge ends a window. Its verdicts name their sensors.
func (p *SitePath) Judge(window detect.Window, report *Report) (verdicts []detect.Verdict) {
	if p.places.Evicted > 0 {
		report.Warnings = append(report.Warnings, pue.PlacesWarning)
	}
	for _, finding := range p.places.Judge(window) {
		p.onLevel(slices.Index(p.sensors, finding.Sensor), &finding.Verdict, finding.DBm)
		verdicts = append(verdicts, finding.Verdict)
	}
	return verdicts
}
