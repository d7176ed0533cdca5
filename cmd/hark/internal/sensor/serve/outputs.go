package serve

import (
	"errors"
	"fmt"
	"net"
	"net/http"

	"golang.org/x/net/netutil"

	"github.com/hark/hark/cmd/hark/internal/export/eve"
	"github.com/hark/hark/cmd/hark/internal/sensor/metrics"
	"github.com/hark/hark/cmd/hark/internal/sensor/spool"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
)

// eveBuffer holds about 10,000 flow records.
const eveBuffer = 4 << 20

func (s *sensor) startEVE() error {
	options := s.Settings.EVE
	if options.File == "" {
		return nil
	}
	hide, err := options.Disguise.Open(s.folder.path)
	if err != nil {
		return err
	}
	if s.eveFile, err = eve.OpenFile(options.File); err != nil {
		return err
	}
	s.endings = append(s.endings, s.eveFile.Close)
	s.eve = spool.Start(s.eveFile, eveBuffer, s.trouble("the EVE file cannot be written"))
	s.atEnd(s.eve.Close)
	s.eve.Patient.Store(s.Piped)
	// At the end the whole flow table is logged, and no packet waits.
	s.onStop = append(s.onStop, func() { s.eve.Patient.Store(true) })
	dropped, behind := uint64(0), s.trouble("the EVE file cannot keep up")
	s.Engine.Also(engine.Config{OnWindow: func(detect.Window, *engine.Summary) {
		if now := s.eve.Dropped(); now > dropped {
			dropped = now
			behind(fmt.Errorf("%d records left out so far", now))
		}
	}})
	flows := eve.NewFlowLog(s.eve, hide)
	flows.Attach(&s.Engine, s.stamp)
	s.atEnd(flows.WriteBehind())
	return nil
}

func (s *sensor) startMetrics() error {
	if s.Settings.Metrics.Listen == "" {
		return nil
	}
	listener, err := net.Listen("tcp", s.Settings.Metrics.Listen)
	if err != nil {
		return fmt.Errorf("--metrics: %w", err)
	}
	m := metrics.New()
	s.metrics = m
	s.measureFlows()
	s.Engine.Also(engine.Config{OnWindow: m.OnWindow})
	m.Gauge("consoles", "Consoles attached.", func() float64 { return float64(s.consoles.Consoles()) })
	m.Gauge("store_bytes", "Size of the store.", func() float64 { return float64(s.writer.Health().Bytes) })
	m.Gauge("store_failing", "1 while the last save has failed.", func() float64 { return metrics.Truth(s.writer.Health().Err != nil) })
	m.Counter("store_failures_total", "Saves that failed.", func() uint64 { return s.writer.Health().Failures })
	m.Counter("store_lost_total", "Changes that found no room to wait for the disk.", func() uint64 { return s.writer.Health().Lost })
	m.Counter("hook_failures_total", "Runs of the hook that failed or timed out.", s.hookFailures.Load)
	m.Counter("notice_failures_total", "Attempts to deliver a notice that failed.", s.noticeFailures.Load)
	m.Gauge("notices_waiting", "Notices that are yet to be delivered.", func() float64 { return float64(s.outbox.Waiting()) })
	if s.eve != nil {
		m.Counter("eve_dropped_total", "EVE records left out because the file could not keep up.", s.eve.Dropped)
	}
	if s.firewall != nil {
		m.Gauge("firewall_rules", "Rules that the kernel holds.", func() float64 { return float64(len(s.firewall.Rules())) })
		m.Counter("firewall_dropped_total", "Packets that the rules have dropped.", func() uint64 { return s.firewall.Totals().Dropped })
		m.Counter("firewall_restored_total", "Times that another program changed the table.", func() uint64 { return s.firewall.Totals().Restored })
	}
	server, failed := m.Server(), s.trouble("metrics are no longer served")
	go func() {
		if err := server.Serve(netutil.LimitListener(listener, 32)); !errors.Is(err, http.ErrServerClosed) {
			failed(err)
		}
	}()
	s.endings = append(s.endings, server.Close)
	s.log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	return nil
}
