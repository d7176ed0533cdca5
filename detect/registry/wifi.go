package registry

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/detect/wifi"
	"github.com/hark/hark/detect/wifi/own"
)

// wifiPath leads frames to the wifi detector.
type wifiPath struct {
	own      *own.Networks
	detector *wifi.Detector // nil until the first frame
	open     []detect.Incident
	warned   bool
}

func (p *wifiPath) Observe(run *detect.Run) {
	if p.detector == nil {
		p.detector = wifi.New()
	}
	p.detector.Observe(run.Frames)
}

func (p *wifiPath) Judge(window detect.Window, report *Report) {
	p.open = report.Tracker.Open(p.open[:0])
	judge(p.detector, window, wifi.Input{Open: p.open, Own: p.own}, report)
	if !p.warned && p.detector.Evicted() > 0 {
		p.warned, report.Warnings = true, append(report.Warnings, crowdedAir)
	}
}

// Fill adds what each listed network offers.
func (p *wifiPath) Fill(frame *timeline.Frame) {
	for _, channel := range frame.Air.Channels {
		for i := range channel.Networks {
			if address, ok := own.ParseAddress(channel.Networks[i].Address); ok {
				channel.Networks[i].Security = p.detector.Security(address).String()
			}
		}
	}
}
