// Package botnet finds what bots do: scans, sweeps, password guessing, flooding and exfiltration. Naive Bayes,
// k-NN and an SVM vote on each activity of each source.
package botnet

import (
	_ "embed" // the shipped models
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/sim/truth"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/features/host"
	"github.com/hark/hark/features/packet"
)

// The classes, in the order of Slot.Classes.
const (
	harmless = iota
	portScan
	sweep
	bruteForce
	flooding
	exfiltration
	unnamed // all that a two-class model can say
)

var classes = [...]string{"clear", "port-scan", "sweep", "brute-force", "flooding", "exfiltration"}

// kinds lists the attacks that each activity can be.
var kinds = [...][]int{
	host.TCPProbes: {portScan, sweep}, host.UDPProbes: {portScan, sweep}, host.Pings: {sweep}, host.ARPProbes: {sweep},
	host.Logins: {bruteForce}, host.Flooding: {flooding}, host.Uploads: {exfiltration},
}

//go:embed botnet.model
var shipped []byte

// Slot is the detector's place for its voters.
var Slot = model.Slot{Detector: Name, Features: host.SourceColumns[:], Classes: classes[:], Shipped: shipped}

func only(addr packet.Addr) netip.Prefix { return host.Victim{Addr: addr}.Prefix() }

// Class gives a row's class according to known answers, for a row that lasted from start to end. A kind
// that the detector does not know fits every activity, so that a misspelt attack is never learned as harmless.
func Class(row *host.Source, start, end capture.Time, labels []truth.Label) string {
	for _, label := range labels {
		if label.Detector == Name && label.Start <= end && start <= label.End && truth.Covers(label.Source, only(row.Addr)) &&
			(!slices.Contains(classes[:], label.Kind) || slices.ContainsFunc(kinds[row.Activity], func(kind int) bool { return classes[kind] == label.Kind })) {
			return label.Kind
		}
	}
	return classes[harmless]
}

// ballot is how the voters judged one row.
type ballot struct {
	votes       [3]vote
	voters      int
	attackVotes int
	class       int
	score       float64
}

type vote struct {
	class int
	score float64 // the probability of an attack
}

// record is the last ballot on one activity of one source.
type record struct {
	ballot
	at capture.Time
}

type activityOf struct {
	addr     packet.Addr
	activity host.Activity
	service  packet.Service
}

// conviction is the last row that was found to be an attack.
type conviction struct {
	ballot
	row   host.Source
	until capture.Time
}

const (
	maxRecords = host.MaxSources
	// recordLife is how long a ballot waits for the next; the slowest scan gives a row an hour.
	recordLife = time.Hour
	// guesserLife is how long a guesser is remembered, should it get in after its last conviction.
	guesserLife = 3 * time.Hour
)

// Input is what the sources did.
type Input struct {
	Monitor *host.Monitor
	// Floods come from the ddos detector, so that a flood's packets do not pass for scans.
	Floods []host.Flood
	// Shown asks for every vote on harmless rows too, for Standing. It changes no verdict.
	Shown bool
}

// Detector judges the rows of sources.
type Detector struct {
	// Rows are those of the last window.
	Rows []host.Source
	// Notices are those that began in the last window.
	Notices []string

	load        func(model.Slot) (model.File, error)
	voters      []*model.Scorer
	order       []int // of asking them
	fault       error
	features    [host.SourceWidth]float64
	records     map[activityOf]record
	convictions map[activityOf]conviction // for the totals that follow them
	notices     map[packet.Addr]notice
	pruned      capture.Time
	findings    []*finding
	verdicts    []detect.Verdict
}

// New returns a detector that loads its models when it first needs them.
func New(load func(model.Slot) (model.File, error)) *Detector {
	return &Detector{load: load, records: map[activityOf]record{}, convictions: map[activityOf]conviction{}, notices: map[packet.Addr]notice{}}
}

// Status is clear unless the models cannot be loaded.
func (d *Detector) Status() detect.Status {
	if d.fault != nil {
		return detect.Status{Detector: Name, State: detect.CannotTell, Why: d.fault.Error()}
	}
	return detect.Status{Detector: Name, State: detect.Clear}
}

func (d *Detector) loadVoters() error {
	file, err := d.load(Slot)
	if err != nil {
		return err
	}
	for _, m := range file[:min(len(file), len(ballot{}.votes))] {
		voter, err := Slot.Bind(m)
		if err != nil {
			return err
		}
		// k-NN costs more than the other two together, so it is asked last.
		at := 0
		if m.Settings.Method == "knn" {
			at = len(d.order)
		}
		d.voters, d.order = append(d.voters, voter), slices.Insert(d.order, at, len(d.voters))
	}
	return nil
}

// Judge implements detect.Detector.
func (d *Detector) Judge(window detect.Window, input Input) []detect.Verdict {
	rows := input.Monitor.Sources(window.End, window.Last, input.Floods)
	d.Rows, d.Notices = rows, d.Notices[:0]
	if len(rows) > 0 && d.voters == nil && d.fault == nil {
		d.fault = d.loadVoters()
	}
	if len(rows)+len(input.Monitor.Totals()) == 0 || d.fault != nil {
		return nil
	}
	if window.End.Sub(d.pruned) > time.Minute {
		d.pruned = window.End
		maps.DeleteFunc(d.records, func(_ activityOf, r record) bool { return window.End.Sub(r.at) > recordLife })
		maps.DeleteFunc(d.convictions, func(_ activityOf, c conviction) bool { return c.until < window.End })
		d.pruneNotices(window.End)
	}
	d.findings = slices.DeleteFunc(d.findings, func(c *finding) bool { return c.expires < window.End })
	for i := range rows {
		row := &rows[i]
		b, of := d.poll(row, input.Shown), activityOf{addr: row.Addr, activity: row.Activity}
		before, known := d.records[of]
		if known || len(d.records) < maxRecords {
			d.records[of] = record{b, window.End}
		}
		// A split vote must be repeated, unless no more rows can come.
		if b.attackVotes == b.voters || b.carried() && (before.carried() || window.Last) {
			d.convict(window.End, row, b)
			input.Monitor.Confirm(row, window.End, holdFor(row, b.class))
		} else if row.Activity == host.Uploads {
			d.takeNotice(row, window.End)
		}
	}
	for _, totals := range input.Monitor.Totals() {
		d.addTotals(window.End, &totals)
	}
	d.verdicts = d.verdicts[:0]
	for _, c := range d.findings {
		if c.judged == window.End {
			d.verdicts = append(d.verdicts, d.verdict(c))
		}
	}
	return d.verdicts
}

func (d *Detector) convict(now capture.Time, row *host.Source, b ballot) {
	d.findingFor(row, b.class).addRow(now, row, b)
	of, until := activityOf{row.Addr, row.Activity, row.Service}, now.Add(holdFor(row, b.class))
	if row.Activity == host.Logins {
		until = now.Add(guesserLife)
	}
	if _, known := d.convictions[of]; row.Activity <= host.Logins && (known || len(d.convictions) < maxRecords) {
		d.convictions[of] = conviction{b, *row, until}
	}
}

// carried reports whether a majority says attack, and is surer of it than the minority is of the opposite.
func (b *ballot) carried() bool { return 2*b.attackVotes > b.voters && b.score >= 0.6 }

// poll asks each voter whether the row is one of the attacks that its activity can be. Unless all are wanted, it stops
// once most have said no.
func (d *Detector) poll(row *host.Source, all bool) ballot {
	for i, feature := range row.Features {
		d.features[i] = float64(feature)
	}
	possible := kinds[row.Activity]
	// Whatever a voter calls it, a scan of few ports is a sweep, and one of few hosts is a port scan.
	const few = 8
	named := possible
	if len(possible) > 1 && min(row.Ports, row.Hosts) < few {
		named = possible[:1]
		if row.Ports < row.Hosts {
			named = possible[1:]
		}
	}
	b := ballot{voters: len(d.voters), class: named[0]}
	var weights [unnamed]float32
	for asked, i := range d.order {
		if !all && 2*(asked-b.attackVotes) > b.voters {
			return ballot{voters: b.voters}
		}
		_, p := d.voters[i].Score(d.features[:])
		v := vote{named[0], float64(p[unnamed])}
		for _, kind := range possible {
			v.score += float64(p[kind])
		}
		for _, kind := range named {
			weights[kind] += p[kind]
			if p[kind] > p[v.class] {
				v.class = kind
			}
		}
		v.score = min(v.score, 1)
		if v.score > 0.5 {
			b.attackVotes++
		} else {
			v.class = harmless
		}
		b.votes[i] = v
	}
	for _, v := range b.votes[:b.voters] {
		b.score += v.score / float64(b.voters)
	}
	for _, kind := range named {
		if weights[kind] > weights[b.class] {
			b.class = kind
		}
	}
	return b
}

// spell gives each voter's say, such as "nb sweep, knn sweep, svm clear".
func (d *Detector) spell(b *ballot) string {
	says := make([]string, b.voters)
	for i := range says {
		says[i] = d.voters[i].Model.Settings.Method + " " + classes[b.votes[i].class]
	}
	return strings.Join(says, ", ")
}

// Standing returns the kind of a source's open verdict, if any, and the votes behind it or else its latest.
func (d *Detector) Standing(addr packet.Addr, now capture.Time) (kind, votes string) {
	var latest record
	for activity := range host.Activity(len(kinds)) {
		if r := d.records[activityOf{addr: addr, activity: activity}]; r.at > latest.at && now.Sub(r.at) < time.Minute {
			latest = r
		}
	}
	for _, c := range d.findings {
		if at := c.place(addr); at >= 0 && c.expires >= now && (kind == "" || c.judged >= latest.at) {
			kind, latest = classes[c.class], record{c.named[at].ballot, c.judged}
		}
	}
	return kind, d.spell(&latest.ballot)
}

// Named reports whether an open verdict names a source, or it has a notice.
func (d *Detector) Named(addr packet.Addr, now capture.Time) bool {
	return d.Notice(addr, now) != "" || slices.ContainsFunc(d.findings, func(c *finding) bool { return c.expires >= now && c.place(addr) >= 0 })
}
