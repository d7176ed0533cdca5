package trace

import (
	"encoding/csv"
	"errors"
	"io"
	"math"
	"strconv"

	"github.com/hark/hark/capture"
)

// Header names the fields of Row.
var Header = []string{"time", "channel", "node", "rssi_dbm", "snir_db", "pdr", "x_m", "y_m", "speed_mps", "relative_speed_mps"}

// Row spells a record of KindReading as Reader reads it back. Names are as they came, so not yet inert.
func Row(record *capture.Record) []string {
	r := record.Reading
	row := append(make([]string, 0, len(Header)), record.Time.String(), r.Channel, r.Node)
	for _, value := range [...]float32{r.RSSI, r.SNIR, r.PDR, r.X, r.Y, r.Speed, r.RelativeSpeed} {
		text := ""
		if !math.IsNaN(float64(value)) {
			text = strconv.FormatFloat(float64(value), 'f', -1, 32)
		}
		row = append(row, text)
	}
	return row
}

// Write saves a source of readings, whose names can be trusted, as a trace.
func Write(output io.Writer, source capture.Source) error {
	table := csv.NewWriter(output)
	err := table.Write(Header)
	for batch := new(capture.Batch); err == nil; {
		err = source.Read(batch)
		for i := 0; i < len(batch.Records) && err == nil; i++ {
			err = table.Write(Row(&batch.Records[i]))
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	table.Flush()
	return table.Error()
}
