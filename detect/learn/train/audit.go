package train

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hark/hark/capture/delimited"
	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/detect/learn/model/prepare"
	"github.com/hark/hark/features/table"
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
	Kept Selection
	// Strays holds Inspection.Stray of each kept column.
	Strays            []*table.Word
	Dropped, Suspects []model.Finding
	// Clocks names the columns that tell the time, whether or not they were kept.
	Clocks []string
}

// Probe is what it takes to judge a column by itself.
type Probe struct {
	// Rows is a sample, and Classes holds the class of each.
	Rows, Classes []int32
	Files         int
	// Skip names the label. With NoAudit no column gets a reason or a suspicion.
	Skip    string
	NoAudit bool
}

// Inspection is what a Probe finds in a column.
type Inspection struct {
	// Why says why it should be left out, and Suspicion why it is suspect if kept. Either may be "".
	Why, Suspicion string
	Categorical    bool
	// Stray is its first word that stands for no number, and Unit its first value if all are like "12 dBm".
	Stray, Unit *table.Word
}

// Inspect judges a whole column.
func (p Probe) Inspect(column *table.Column) (in Inspection) {
	if column.Name == p.Skip {
		return in
	}
	if at := slices.IndexFunc(column.Words, func(word table.Word) bool { return math.IsNaN(word.Number) }); at >= 0 {
		in.Stray = &column.Words[at]
	}
	in.Categorical = prepare.Categorical(column)
	if hasUnits(column) {
		in.Unit = &column.Words[0]
	}
	if !p.NoAudit {
		in.Why, in.Suspicion = p.judge(column, in.Categorical)
	}
	return in
}

// newAudit picks the columns to learn from, by the rows that have a label. classOf is from model.Labels.Encode.
// It reads Label, SplitBy, Clock, Keep, Drop and NoAudit from the options.
func newAudit(ctx context.Context, store Store, labelled, classOf []int32, o *Options) (*Audit, error) {
	t := store.Table()
	orders, err := columnOrders(t, o)
	if err != nil {
		return nil, err
	}
	label, _ := t.Column(o.Label) // columnOrders found it
	// The sample does not follow the seed, so that all runs on a table use the same columns.
	rows := spread(labelled, classOf, auditRows)
	inspections, err := store.Inspect(ctx, Probe{rows, learn.Gather(classOf, rows), len(t.Parts), label.Name, o.NoAudit})
	if err != nil {
		return nil, err
	}
	a := &Audit{Dropped: []model.Finding{}}
	for c, column := range t.Columns {
		in := inspections[c]
		why := in.Why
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
		if in.Unit != nil && orders[column] == "" && (why == "" || why == whyRowNumber && !parseName(column.Name).rowNumber()) {
			return nil, fmt.Errorf("%s: the column %q holds numbers with units, such as %.40q; move the unit to the header, or --keep the column as names",
				t.Where(int(in.Unit.Row)), column.Name, in.Unit.Text)
		}
		if why != "" {
			a.Dropped = append(a.Dropped, model.Finding{Column: column.Name, Why: why})
			continue
		}
		a.Kept.Places, a.Kept.Categorical, a.Strays = append(a.Kept.Places, c), append(a.Kept.Categorical, in.Categorical), append(a.Strays, in.Stray)
		if in.Suspicion != "" {
			a.Suspects = append(a.Suspects, model.Finding{Column: column.Name, Why: in.Suspicion})
		}
	}
	if len(a.Kept.Places) == 0 {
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
	if by == "" || by == ByTime || by == ByRow || by == ByFile && (len(t.Parts) > 1 || delimited.Find(t.Names(), by) < 0) {
		return nil, nil
	}
	return t.Column(by)
}

func (p Probe) judge(column *table.Column, words bool) (why, suspicion string) {
	name, rows := parseName(column.Name), p.Rows
	values := tabulate(column, rows, p.Classes)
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
	case name.rowNumber() || words && len(column.Words) > max(column.Len()/2, 20) || !words && numbering(column):
		why = whyRowNumber
	case !words && rising(column, p.Files):
		why = whyRising
	}
	return why, values.suspicion(words)
}

func constant(column *table.Column) bool {
	first := column.Cell(0)
	for cell := range column.Values() {
		if math.Float64bits(cell) != math.Float64bits(first) && column.KeyOf(cell) != column.KeyOf(first) {
			return false
		}
	}
	return true
}

// mostly says that most of the words in some rows, spread over the sample, pass a test.
func mostly(column *table.Column, rows []int32, test func(string) bool) bool {
	lead := 0
	for i := 0; i < len(rows); i += len(rows)/64 + 1 {
		if word, ok := table.WordOf(column.Cell(int(rows[i]))); ok {
			lead--
			if test(column.Words[word].Text) {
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
	rows := column.Len()
	seen, low, high := map[float64]bool{}, math.Inf(1), math.Inf(-1)
	for _, cell := range column.All() {
		low, high = min(low, cell), max(high, cell)
		if cell != math.Trunc(cell) || seen[cell] || high-low >= float64(rows) {
			return false
		}
		seen[cell] = true
	}
	return rows >= 10
}

// rising says that a column mostly rises from row to row, and hardly falls but where a new file begins.
func rising(column *table.Column, files int) bool {
	rows, previous := column.Len(), math.NaN()
	rises, falls, allowed := 0, 0, max(files-1, 0)+rows/500
	for i := range column.Runs() {
		run := column.Run(i)
		codes := run.Codes
		if len(run.Values) == 1 {
			codes = codes[:1]
		}
		for _, code := range codes {
			cell := run.Values[code]
			if cell > previous {
				rises++
			} else if cell < previous {
				falls++
			}
			previous = cell
		}
		if falls > allowed || rises+rows-run.End() <= rows/2 {
			return false
		}
	}
	return rows >= 30 && rises > rows/2
}

// hasUnits recognises a column of measurements such as "12 dBm", which would be taken for names.
func hasUnits(column *table.Column) bool {
	if len(column.Words) < min(column.Len()/2+1, 20) {
		return false
	}
	for _, word := range column.Words[:min(len(column.Words), 100)] {
		number := strings.TrimLeft(strings.TrimRight(word.Key(), "abcdefghijklmnopqrstuvwxyzμ%°/ "), "$€£")
		if _, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64); err != nil || number == word.Key() {
			return false
		}
	}
	return true
}
