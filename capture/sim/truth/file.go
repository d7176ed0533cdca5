package truth

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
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
	rows := labelRows{
		table: table, detector: table.Column("detector"), kind: table.Column("kind"),
		victim: table.Column("victim", "target"), source: table.Column("source", "attacker"),
		start: table.Column("start", "start_time", "begin", "from"), end: table.Column("end", "end_time", "stop", "to"),
	}
	if err := rows.checkColumns(); err != nil {
		return nil, err
	}
	labels := []Label{}
	for {
		row, err := table.Next()
		if errors.Is(err, io.EOF) {
			return labels, nil
		} else if err != nil {
			return nil, err
		}
		label, err := rows.label(row)
		if err == nil && len(labels) == maxLabels {
			err = fmt.Errorf("the file is past the limit of %d events", maxLabels)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", table.Line(), err)
		}
		labels = append(labels, label)
	}
}

const maxLabels = 100_000

// labelRows knows where a file has its columns; -1 stands for none.
type labelRows struct {
	table                                      *delimited.Reader
	dates                                      delimited.Times
	detector, kind, victim, source, start, end int
}

// checkColumns refuses a column that may be a time under another name: without it, an event would never end.
func (r *labelRows) checkColumns() error {
	const expected = "labels need the columns detector and kind, and may have victim, source, start and end"
	if r.detector < 0 || r.kind < 0 {
		return errors.New(expected)
	}
	for at, name := range r.table.Names {
		if min(r.start, r.end) < 0 && !slices.Contains([]int{r.detector, r.kind, r.victim, r.source, r.start, r.end}, at) {
			return fmt.Errorf("unknown column %q; %s", name, expected)
		}
	}
	return nil
}

func (r *labelRows) label(row [][]byte) (Label, error) {
	text := func(at int) string {
		if at < 0 || delimited.Missing(row[at]) {
			return ""
		}
		return strings.Join(strings.Fields(delimited.Fold(string(row[at]))), " ")
	}
	label := Label{Detector: text(r.detector), Kind: text(r.kind), Victim: text(r.victim), Source: text(r.source), End: math.MaxInt64 / 2}
	label.Kind = strings.NewReplacer(" ", "-", "_", "-").Replace(label.Kind)
	err := errors.Join(r.readTime(&label.Start, row, r.start), r.readTime(&label.End, row, r.end))
	if err == nil && label.End < label.Start {
		err = errors.New("the event ends before it starts")
	}
	return label, err
}

// readTime leaves dst alone where the row has no such time.
func (r *labelRows) readTime(dst *capture.Time, row [][]byte, at int) error {
	if at < 0 {
		return nil
	}
	switch seconds, kind := r.table.Parse(row[at]); kind {
	case delimited.Absent:
		return nil
	case delimited.Number:
		*dst = capture.At(delimited.Epoch(seconds))
		return nil
	default:
		date, err := r.dates.Parse(string(row[at]))
		*dst = capture.At(date)
		return err
	}
}
