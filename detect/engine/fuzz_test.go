package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/capture/pcap"
	"github.com/hark/hark/capture/sim"
	"github.com/hark/hark/capture/unpack"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
)

const mostRecords = 4000

// echoing plays a few records over and over, so that a small input lasts long enough to raise incidents.
type echoing struct {
	capture.List
	records []capture.Record
	rounds  int
	period  capture.Time
}

func (e *echoing) Read(batch *capture.Batch) error {
	if len(e.Records) == 0 && e.rounds > 0 {
		for i := range e.records {
			e.records[i].Time += e.period
		}
		e.Records, e.rounds = e.records, e.rounds-1
	}
	return e.List.Read(batch)
}

// FuzzEngine leads the bytes of any input to incidents and a timeline. The result must be JSON, so hold no
// NaN, and must not depend on how the records arrive or on whether they are shown.
func FuzzEngine(f *testing.F) {
	for name, link := range map[string]capture.Link{"office-air": capture.LinkRadiotap, "bench-flood": capture.LinkEthernet, "home": capture.LinkEthernet} {
		f.Add(openingOf(f, name, link), uint8(200), uint16(5))
		f.Add(openingOf(f, name, link), uint8(201), uint16(50))
	}
	f.Add([]byte("time,node,rssi,snir,pdr\n1,a,-90,20,1\n1.1,b,-40,-9,0\n"), uint8(201), uint16(200))
	f.Add([]byte("2024-03-25, 10:00:00, 100000000, 100004000, 1000, 8, -50, -50, -9, -inf\n"), uint8(57), uint16(1000))
	f.Fuzz(func(t *testing.T, file []byte, rounds uint8, periodMilliseconds uint16) {
		records := recordsOf(file)
		if len(records) == 0 {
			return
		}
		analyse := func(batchSize int, shown *timeline.Timeline) []byte {
			source := &echoing{capture.List{BatchSize: batchSize}, slices.Clone(records), min(int(rounds), mostRecords/len(records)) + 1, capture.Time(periodMilliseconds) * 1e6}
			var out bytes.Buffer
			summary, err := Analyse(t.Context(), source, Config{Timeline: shown, OnIncident: func(incident detect.Incident) {
				if err := json.NewEncoder(&out).Encode(incident); err != nil || !(incident.Score >= 0 && incident.Score <= 1) {
					t.Errorf("%v: %+v", err, incident)
				}
			}})
			if err != nil || json.NewEncoder(&out).Encode(summary) != nil {
				t.Errorf("%v: %+v", err, summary)
			}
			return out.Bytes()
		}
		var shown *timeline.Timeline
		if rounds%8 == 1 { // a timeline loads every model, which takes longer than all the rest
			shown = timeline.New(timeline.About{Live: true})
			defer shown.Close()
		}
		if whole, pieces := analyse(0, nil), analyse(1, shown); !bytes.Equal(whole, pieces) {
			t.Errorf("in large batches:\n%s\nrecord by record:\n%s", whole, pieces)
		}
	})
}

// recordsOf returns what can be read of an input before its first fault.
func recordsOf(file []byte) []capture.Record {
	stream, err := unpack.Reader(bytes.NewReader(file))
	if err != nil {
		return nil
	}
	source, err := input.FromStream(unpack.Stdin, stream, input.Options{Rate: 1000})
	if err != nil {
		return nil
	}
	defer source.Close()
	records, _ := capture.Collect(source)
	return records[:min(len(records), mostRecords)]
}

// openingOf returns a scenario's first packets as a small pcap file.
func openingOf(f *testing.F, name string, link capture.Link) []byte {
	scenario, err := sim.Load(name)
	if err != nil {
		f.Fatal(err)
	}
	source, _, err := scenario.Open(1)
	if err != nil {
		f.Fatal(err)
	}
	defer source.Close()
	var batch capture.Batch
	var file bytes.Buffer
	err = source.Read(&batch)
	records := batch.Records[:min(len(batch.Records), 8)]
	for i := range records {
		records[i].Data = records[i].Data[:min(len(records[i].Data), 96)]
	}
	if err := errors.Join(err, pcap.Write(&file, link, &capture.List{Records: records})); err != nil {
		f.Fatal(err)
	}
	return file.Bytes()
}
