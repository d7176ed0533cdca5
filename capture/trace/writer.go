package trace

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"

	"github.com/hark/hark/capture"
)

// Writer writes readings as a trace that Reader reads back. Names are written as they are, so a caller that has
// them from outside makes them inert first.
type Writer struct {
	table   *csv.Writer
	started bool
}

// NewWriter returns a writer that starts with the header. Call Flush at the end.
func NewWriter(output io.Writer) *Writer { return &Writer{table: csv.NewWriter(output)} }

// Write adds a record of KindReading.
func (w *Writer) Write(record *capture.Record) error {
	if !w.started {
		w.started = true
		header := []string{"time", "channel", "node", "rssi_dbm", "snir_db", "pdr", "x_m", "y_m", "speed_mps", "relative_speed_mps"}
		if err := w.table.Write(header); err != nil {
			return err
		}
	}
	r := record.Reading
	row := []string{record.Time.String(), r.Channel, r.Node}
	for _, value := range [...]float32{r.RSSI, r.SNIR, r.PDR, r.X, r.Y, r.Speed, r.RelativeSpeed} {
		text := ""
		if !math.IsNaN(float64(value)) {
			text = strconv.FormatFloat(float64(value), 'f', -1, 32)
		}
		row = append(row, text)
	}
	return w.table.Write(row)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.table.Flush()
	return w.table.Error()
}
