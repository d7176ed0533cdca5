// Package train turns a labelled table into models and honest figures: it audits the columns for leaks, holds rows
// out, balances, tunes, fits and measures.
package train

import (
	"time"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/detect/learn/model/metrics"
)

// Three values of Options.SplitBy are not columns.
const (
	ByFile = "file"
	ByRow  = "row"
	ByTime = "time"
)

// Options says what to train. Label and Learners are required.
type Options struct {
	Label string
	// Benign, if set, lists the harmless labels, and folds all labels into two classes.
	Benign []string
	// Keep overrides the audit for some columns, and Drop leaves others out. NoAudit keeps all that Drop does not name.
	Keep, Drop []string
	NoAudit    bool

	// Holdout is the share of rows that is tested on and not trained on.
	Holdout float64
	// SplitBy is a column whose values each stay on one side, or ByFile, ByRow or ByTime. Without it whole files are
	// held out wherever the classes allow it, and then Refit is implied.
	SplitBy string
	// Clock names the column, or the date and time columns, for ByTime. Without it the audit's clocks serve.
	Clock []string
	// Folds, if set, also cross-validates on the training rows.
	Folds int
	// Refit trains again on all rows once the held-out ones are scored.
	Refit bool

	// Every learner is trained behind every balancer.
	Learners  []model.Settings
	Balancers []model.Balancing
	// Linear standardises skewed columns without compressing them.
	Linear bool
	// ObservedPriors lets each class count by its rows. Otherwise all count the same.
	ObservedPriors bool
	// MaxRows, if set, caps the rows that a learner sees. The largest classes give way first.
	MaxRows int
	Tuning  Tuning
	Seed    uint64
	// Consume lets Run empty the table's columns of text that it does not learn from.
	Consume bool
	// Note is kept in each model's provenance.
	Note string

	// Progress, if set, hears of each step and the fraction of it that is done.
	Progress func(step string, done float64) `json:"-"`
	// Now, if set, times the fits and Tuning.Budget.
	Now func() time.Time `json:"-"`
}

// Tuning is the search for the settings that the Learners leave at zero.
type Tuning struct {
	// Trials is how many settings to try; 0 turns tuning off.
	Trials int
	// Budget, if set, ends each search early.
	Budget time.Duration
	// Random searches at random, as a baseline for opt-aiNet.
	Random bool
}

func (o *Options) progress(step string) learn.Progress {
	if o.Progress == nil {
		return nil
	}
	o.Progress(step, 0)
	return func(done float64) { o.Progress(step, done) }
}

// stopwatch returns a function that tells the time since the call, or 0 without a clock.
func (o *Options) stopwatch() func() time.Duration {
	if o.Now == nil {
		return func() time.Duration { return 0 }
	}
	began := o.Now()
	return func() time.Duration { return o.Now().Sub(began) }
}

// Report is what a training found.
type Report struct {
	// Rows have a label, and Distinct of them differ in the columns that were used.
	Rows, Distinct int
	// ClassRows counts the rows of each class.
	ClassRows []int
	// Suspects are columns that were used, though each alone nearly gives the label.
	Suspects []model.Finding
	Notes    []string
	// Results holds every learner behind the first balancer, then behind the next.
	Results []Result
}

// Result is one combination of a learner and a balancer.
type Result struct {
	*model.Model
	// Folds holds the balanced accuracy of each fold of Options.Folds.
	Folds []metrics.Figure
	// The times are 0 without Options.Now.
	BalanceTime, FitTime, ScoreTime time.Duration
}

// Best is the result with the highest balanced accuracy; of equals, the first.
func (r *Report) Best() Result {
	best := r.Results[0]
	for _, result := range r.Results {
		if result.Metrics != nil && result.Metrics.BalancedAccuracy > best.Metrics.BalancedAccuracy {
			best = result
		}
	}
	return best
}

// Models returns all the models, as voters.
func (r *Report) Models() (file model.File) {
	for _, result := range r.Results {
		file = append(file, result.Model)
	}
	return file
}
