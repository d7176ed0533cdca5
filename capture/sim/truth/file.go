package truth

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/delimited"
	"github.com/hark/hark/capture/unpack"
)

// Write writes labels as CSV.
func Write(out io.Writer, labels []Label) error {
	rows := [][]string{{"detector", "kind", "victim", "source", "start", "end"}}
	for _, l := range labels {
		rows = append(rows, []string{l.Detector, l.Kind, l.Victim, l.Source, l.Start.String(), l.End.String()})
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Load reads labels that Write wrote or a user typed. A time is a date or Unix seconds; without one, the
// event has no bound on that side. The result is not nil.
func Load(path string) ([]Label, error) {
	stream, err := unpack.Open(path)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	labels, err := read(stream)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return labels, nil
}

func read(input io.Reader) ([]Label, error) {
	table, err := delimited.NewReader(input, delimited.Options{Expect: []string{"detector", "kind"}})
	if err != nil {
		return nil, err
	}
	if table.Column("detector") < 0 || table.Column("kind") < 0 {
		return nil, errors.New("labels need the columns detector and kind, and may have victim, source, start and end")
	}
	labels := []Label{}
	var dates delimited.Times
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return labels, nil
		} else if err != nil {
			return nil, err
		}
		text := func(name string) string {
			if at := table.Column(name); at >= 0 && !delimited.Missing(row[at]) {
				return strings.ToLower(delimited.Text(row[at]))
			}
			return ""
		}
		label := Label{Detector: text("detector"), Kind: text("kind"), Victim: text("victim"), Source: text("source"), End: math.MaxInt64 / 2}
		err = errors.Join(readTime(&label.Start, table, &dates, row, "start"), readTime(&label.End, table, &dates, row, "end"))
		if err == nil && label.End < label.Start {
			err = errors.New("the event ends before it starts")
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", table.Line(), err)
		}
		labels = append(labels, label)
	}
}

// readTime leaves dst alone where the row has no such time.
func readTime(dst *capture.Time, table *delimited.Reader, dates *delimited.Times, row [][]byte, name string) error {
	at := table.Column(name)
	if at < 0 {
		return nil
	}
	switch seconds, kind := table.Parse(row[at]); kind {
	case delimited.Absent:
		return nil
	case delimited.Number:
		*dst = capture.At(delimited.Epoch(seconds))
		return nil
	default:
		date, err := dates.Parse(delimited.Text(row[at]))
		*dst = capture.At(date)
		return err
	}
}
