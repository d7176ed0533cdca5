package serve

import (
	"errors"
	"io/fs"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/hark/hark/cmd/hark/internal/export/evidence"
	"github.com/hark/hark/cmd/hark/internal/sensor/history"
	"github.com/hark/hark/cmd/hark/internal/sensor/inventory"
	"github.com/hark/hark/cmd/hark/internal/sensor/remote"
	"github.com/hark/hark/cmd/hark/internal/sensor/store"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/features/devices"
	"github.com/hark/hark/tui"
)

// startDevices goes on from the saved list of devices, and keeps it saved.
func (s *sensor) startDevices() error {
	file, failing := inventory.In(s.folder.path), s.trouble("the list of devices cannot be saved")
	earlier, err := file.Load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		failing(err)
	}
	s.Engine.Devices = devices.New(earlier)
	if earlier != nil {
		s.timeline.RecallDevices(earlier)
	}
	s.background(func(stop <-chan struct{}) { inventory.Keep(file, s.timeline, s.log, failing, stop) })
	return nil
}

func (s *sensor) startConsoles() error {
	s.consoles.Dir, s.consoles.Log, s.consoles.Admit = s.folder.path, s.log, s.admit
	s.consoles.Export = func(id int64, dir string) error {
		export, err := s.evidenceOf(id)
		if err == nil {
			_, err = export.WriteIn(dir)
		}
		return err
	}
	if reader, err := store.Open(s.folder.path); err != nil {
		s.trouble("earlier incidents cannot be shown")(err)
	} else {
		s.history = history.New(reader, s.store, s.writer.Flush)
		s.endings = append(s.endings, reader.Close)
		s.background(func(<-chan struct{}) { _, _ = s.history.BreakIns() }) // a console reports the error
	}
	s.atEnd(s.consoles.Close)
	if options := s.Settings.SSH; options.Listen != "" {
		address, fingerprint, err := s.consoles.ListenSSH(options.Listen, options.AuthorizedKeys)
		if err != nil {
			return err
		}
		s.log.Info("serving SSH", "address", address, "host_key", fingerprint)
	}
	return s.consoles.ListenLocal(s.folder.gid)
}

func (s *sensor) admit(visitor remote.Visitor) (console tea.Model, leave func()) {
	options := tui.Options{Timeline: s.timeline, Theme: visitor.Theme, ReadOnly: visitor.ReadOnly, Mutes: s.mutes, Own: s.Engine.Air.Own, Export: s.export}
	options.History, options.Operator, options.Zone = s.history, visitor.Operator, time.Local
	leave = func() {}
	if s.firewall != nil {
		options.Firewall = s
		if visitor.Address.IsValid() {
			leave = s.firewall.Protect(visitor.Address)
		}
	}
	return tui.New(options), leave
}

func (s *sensor) evidenceOf(id int64) (evidence.Export, error) {
	s.writer.Flush()
	export, err := s.store.Export(id)
	if err != nil || len(export.Incident.Parts) == 0 {
		return export, err
	}
	fetched, err := s.fetch(id)
	export.Use(fetched)
	return export, err
}

func (s *sensor) export(incident detect.Incident) (string, error) {
	export, err := s.evidenceOf(incident.ID)
	if err != nil {
		return "", err
	}
	return s.folder.export(&export)
}
