package train

import (
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hark/hark/capture/delimited"
	"github.com/hark/hark/detect/model"
	"github.com/hark/hark/detect/model/prepare"
	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// The reasons for leaving a column out.
const (
	whyAsked      = "left out by --drop"
	whySplit      = "the split is made by it"
	whyEmpty      = "empty"
	whyConstant   = "the same in every row"
	whyClock      = "a clock: it tells when a row was recorded, not what happened"
	whyRowNumber  = "a row number or identifier"
	whyRising     = "it rises with the row order, as a clock or a running total does"
	whyAddress    = "an address: it tells who took part, not what happened"
	whySourcePort = "a source port: it tells which tool or session made the row"
	whyTwin       = "a twin of the label"
)

// auditRows is the size of the sample on which columns are compared with the label.
const auditRows = 2048

// Audit is the verdict on a table's columns.
type Audit struct {
	Kept              []*table.Column
	Dropped, Suspects []model.Finding
	// Clocks names the columns that tell the time, whether or not they were kept.
	Clocks []string
}

// NewAudit picks the columns to learn from. classOf holds each row's class, from model.Labels.Encode.
// It reads Label, SplitBy, Clock, Keep, Drop and NoAudit from the options.
func NewAudit(t *table.Table, classOf []int32, o *Options) (*Audit, error) {
	orders, err := columnOrders(t, o)
	if err != nil {
		return nil, err
	}
	// The sample does not follow the seed, so that all runs on a table use the same columns.
	rows := sample(labelled(classOf), classOf, auditRows, 0)
	reasons, suspicions := make([]string, len(t.Columns)), make([]string, len(t.Columns))
	vec.Parallel(len(t.Columns), 1, func(c, _ int) {
		if column := t.Columns[c]; orders[column] != orderLabel && !o.NoAudit {
			reasons[c], suspicions[c] = inspect(t, column, rows, classOf)
		}
	})
	a := &Audit{Dropped: []model.Finding{}}
	for c, column := range t.Columns {
		why := reasons[c]
		if why == whyClock && !parseName(column.Name).calendar() {
			a.Clocks = append(a.Clocks, column.Name)
		}
		switch order := orders[column]; order {
		case orderLabel:
			continue
		case orderKeep:
			why = ""
		case whyAsked, whySplit, whyClock:
			why = order
		}
		if orders[column] == "" && (why == "" || why == whyRowNumber && !parseName(column.Name).rowNumber()) {
			if err := checkUnits(t, column); err != nil {
				return nil, err
			}
		}
		if why != "" {
			a.Dropped = append(a.Dropped, model.Finding{Column: column.Name, Why: why})
			continue
		}
		a.Kept = append(a.Kept, column)
		if suspicions[c] != "" {
			a.Suspects = append(a.Suspects, model.Finding{Column: column.Name, Why: suspicions[c]})
		}
	}
	if len(a.Kept) == 0 {
		return nil, nothingLeft(t, a.Dropped)
	}
	return a, nil
}

func nothingLeft(t *table.Table, dropped []model.Finding) error {
	if len(dropped) == 0 {
		return fmt.Errorf("%s: the label is the only column", t.Source())
	}
	var lines strings.Builder
	for _, finding := range dropped[:min(len(dropped), 20)] {
		fmt.Fprintf(&lines, "\n  %s: %s", finding.Column, finding.Why)
	}
	return fmt.Errorf("%s: no column is left to learn from; --keep COLUMN keeps one of these:%s", t.Source(), lines.String())
}

// Besides a reason to drop it, the options can say two things of a column.
const (
	orderLabel = "label"
	orderKeep  = "keep"
)

func columnOrders(t *table.Table, o *Options) (map[*table.Column]string, error) {
	orders := map[*table.Column]string{}
	if column, err := splitColumn(t, o.SplitBy); err != nil {
		return nil, err
	} else if column != nil {
		orders[column] = whySplit
	}
	for _, list := range []struct {
		order string
		names []string
	}{{whyClock, o.Clock}, {orderKeep, o.Keep}, {whyAsked, o.Drop}, {orderLabel, []string{o.Label}}} {
		for _, name := range list.names {
			column, err := t.Column(name)
			if err != nil {
				return nil, err
			}
			orders[column] = list.order
		}
	}
	return orders, nil
}

// splitColumn returns the column that a split is made by, or nil. A column named "file" serves a single file.
func splitColumn(t *table.Table, by string) (*table.Column, error) {
	if by == "" || by == ByTime || by == ByFile && (len(t.Parts) > 1 || delimited.Find(t.Names(), by) < 0) {
		return nil, nil
	}
	return t.Column(by)
}

// inspect returns why a column should be left out, and why it is suspect if kept. Either may be "".
func inspect(t *table.Table, column *table.Column, rows, classOf []int32) (why, suspicion string) {
	name, words := parseName(column.Name), prepare.Categorical(column)
	values := tabulate(column, rows, classOf)
	switch same := constant(column); {
	case same && column.Key(0) == "":
		why = whyEmpty
	case name.clock() || name.calendar() || words && mostly(column, rows, isTime()) || !words && epochs(column, rows):
		why = whyClock
	case name.address() || words && mostly(column, rows, isAddress):
		why = whyAddress
	case name.sourcePort():
		why = whySourcePort
	case same:
		why = whyConstant
	case name.label() || values.twin(words, name.maybeLabel()):
		why = whyTwin
	case name.rowNumber() || words && len(column.Words) > max(t.Rows()/2, 20) || !words && numbering(column):
		why = whyRowNumber
	case !words && rising(t, column):
		why = whyRising
	}
	return why, values.suspicion(words)
}

func constant(column *table.Column) bool {
	first := column.Cells[0]
	for row, cell := range column.Cells {
		if math.Float64bits(cell) != math.Float64bits(first) && column.Key(row) != column.Key(0) {
			return false
		}
	}
	return true
}

// mostly says that most of the words in some rows, spread over the sample, pass a test.
func mostly(column *table.Column, rows []int32, test func(string) bool) bool {
	lead := 0
	for i := 0; i < len(rows); i += len(rows)/64 + 1 {
		if word, ok := table.WordOf(column.Cells[rows[i]]); ok {
			if lead--; test(column.Words[word].Text) {
				lead += 2
			}
		}
	}
	return lead > 0
}

func isTime() func(string) bool {
	var parser delimited.Times
	return func(text string) bool {
		moment, _ := parser.Parse(text) // an ambiguous date is still a date
		return !moment.IsZero()
	}
}

// isAddress recognises IP and MAC addresses, with a port or a prefix length, or at the head of a flow's name.
func isAddress(text string) bool {
	if _, err := net.ParseMAC(text); err == nil {
		return true
	}
	if _, err := netip.ParseAddrPort(text); err == nil {
		return true
	}
	if end := strings.IndexAny(text, "/-_ "); end > 0 {
		text = text[:end]
	}
	_, err := netip.ParseAddr(text)
	return err == nil
}

// epochs recognises Unix times, in any unit, from 2001 to 2039 and within ten years of each other.
func epochs(column *table.Column, rows []int32) bool {
	first, last, count := math.Inf(1), 0.0, 0
	for _, row := range rows {
		if value := column.Number(int(row)); !math.IsNaN(value) {
			if value < 1e9 || value > 2.2e18 {
				return false
			}
			seconds := float64(delimited.Epoch(value).Unix())
			first, last, count = min(first, seconds), max(last, seconds), count+1
		}
	}
	// A column of a few such values, or of round ones, is more likely a frequency.
	round := !slices.ContainsFunc(rows, func(row int32) bool { return math.Mod(column.Number(int(row)), 1e5) > 0 })
	return count > 0 && !round && first >= 1e9 && last < 2.2e9 && last-first < 3.2e8
}

// numbering recognises consecutive whole numbers, each used once, in any order.
func numbering(column *table.Column) bool {
	rows := len(column.Cells)
	seen, low, high := map[float64]bool{}, math.Inf(1), math.Inf(-1)
	for _, cell := range column.Cells {
		if low, high = min(low, cell), max(high, cell); cell != math.Trunc(cell) || seen[cell] || high-low >= float64(rows) {
			return false
		}
		seen[cell] = true
	}
	return rows >= 10
}

// rising says that a column mostly rises from row to row, and hardly falls but where a new file begins.
func rising(t *table.Table, column *table.Column) bool {
	rows := len(column.Cells)
	rises, falls, allowed := 0, 0, max(len(t.Parts)-1, 0)+rows/500
	for row := 1; row < rows && falls <= allowed; row++ {
		if column.Cells[row] > column.Cells[row-1] {
			rises++
		} else if column.Cells[row] < column.Cells[row-1] {
			falls++
		}
	}
	return rows >= 30 && falls <= allowed && rises > rows/2
}

// checkUnits refuses a column of measurements such as "12 dBm", which would be taken for names.
func checkUnits(t *table.Table, column *table.Column) error {
	if len(column.Words) < min(t.Rows()/2+1, 20) {
		return nil
	}
	for _, word := range column.Words[:min(len(column.Words), 100)] {
		number := strings.TrimLeft(strings.TrimRight(word.Key, "abcdefghijklmnopqrstuvwxyzμ%°/ "), "$€£")
		if _, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64); err != nil || number == word.Key {
			return nil
		}
	}
	first := column.Words[0]
	return fmt.Errorf("%s: the column %q holds numbers with units, such as %.40q; move the unit to the header, or --keep the column as names", t.Where(first.Row), column.Name, first.Text)
}
