package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hark/hark/capture/delimited"
	"github.com/hark/hark/features/table"
)

const secondsPerDay = 24 * 60 * 60

// clock is a column read as times.
type clock struct {
	name             string
	times            []float64
	hasDay, hasHours bool
}

// rowTimes returns a time for each row and describes the split. Unless columns are named, it takes the first of the
// clocks that tells both the day and the hour, or else joins a date to a time of day.
func (j *job) rowTimes(ctx context.Context) ([]float64, string, error) {
	names := j.audit.Clocks
	if len(j.Clock) > 0 {
		names = j.Clock
	}
	var parts []clock
	for _, name := range names {
		column, err := j.load(ctx, name)
		if err != nil {
			return nil, "", err
		}
		c, err := readClock(j.table, column, j.rows)
		if err != nil {
			return nil, "", err
		}
		if c.hasDay && c.hasHours {
			parts = []clock{c}
			break
		}
		if !slices.ContainsFunc(parts, func(other clock) bool { return other.hasDay == c.hasDay }) {
			parts = append(parts, c)
		}
	}
	if len(parts) == 0 {
		return nil, "", errors.New("found no clock to split by; name its column with --clock")
	}
	whole := parts[0]
	for _, part := range parts[1:] {
		whole.name += " and " + part.name
		for _, row := range j.rows {
			whole.times[row] += part.times[row]
		}
	}
	return whole.times, "by time (" + whole.name + "), the latest held out", nil
}

func readClock(t *table.Table, column *table.Column, rows []int32) (clock, error) {
	c := clock{name: column.Name, times: make([]float64, t.Rows())}
	var parser delimited.Times
	for _, word := range column.Words {
		parser.Parse(word.Text) //nolint:errcheck // this pass only learns whether the day or the month comes first
	}
	seconds := make([]float64, len(column.Words))
	for i, word := range column.Words {
		moment, err := parser.Parse(word.Text)
		if err != nil {
			return c, fmt.Errorf("%s: column %q: %w", t.Where(int(word.Row)), c.name, err)
		}
		seconds[i] = float64(moment.UnixMicro()) / 1e6
		c.hasDay = c.hasDay || seconds[i] >= secondsPerDay
		c.hasHours = c.hasHours || moment.Unix()%secondsPerDay != 0
	}
	for _, row := range rows {
		c.times[row] = column.Cell(int(row))
		if word, ok := table.WordOf(c.times[row]); ok {
			c.times[row] = seconds[word]
		} else if math.IsNaN(c.times[row]) {
			return c, fmt.Errorf("%s: the clock %q is empty", t.Where(int(row)), c.name)
		}
	}
	if len(column.Words) == 0 { // a number orders the rows by itself, unless it is a spreadsheet's count of days
		c.hasDay, c.hasHours = true, delimited.Key(column.Name) != "date"
		for row := range c.times {
			if !c.hasHours {
				c.times[row] *= secondsPerDay
			}
		}
	}
	return c, nil
}
