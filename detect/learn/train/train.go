package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime/debug"
	"slices"

	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/detect/learn/model/prepare"
	"github.com/hark/hark/features/table"
)

// job is one table on its way through training.
type job struct {
	Options
	store  Store
	table  *table.Table
	report Report

	labels      model.Labels
	classOf     []int32 // for each row of the table
	rows        []int32 // those with a label
	audit       *Audit
	copies      groups
	splitColumn *table.Column
	splitter    *splitter
	provenance  model.Provenance // what all the models share
}

// Run trains and measures every combination of the learners and the balancers.
// The same table and options give the same models, unless a time budget cuts the tuning short.
func Run(ctx context.Context, t *table.Table, o Options) (*Report, error) {
	return RunOn(ctx, memory{table: t}, o)
}

// RunOn is Run for a table in any Store.
func RunOn(ctx context.Context, store Store, o Options) (*Report, error) {
	t := store.Table()
	if len(o.Balancers) == 0 {
		o.Balancers = []model.Balancing{{}}
	}
	j := &job{Options: o, store: store, table: t, report: Report{Notes: slices.Clone(t.Notes)}}
	j.progress("auditing the columns")
	if err := j.readLabels(ctx); err != nil {
		return nil, err
	}
	if err := j.chooseColumns(ctx); err != nil {
		return nil, err
	}
	sides, err := j.holdOut(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Source(), err)
	}
	if j.Consume {
		j.forgetWords()
	}
	main, err := j.prepare(ctx, store, sides)
	if err != nil {
		return nil, err
	}
	j.noteOddValues(main.stats)
	for _, balancer := range j.Balancers {
		if err := j.trainBehind(ctx, balancer, main); err != nil {
			return nil, err
		}
	}
	return new(j.report), nil // a copy, which does not hold on to the table
}

func (j *job) note(format string, values ...any) {
	j.report.Notes = append(j.report.Notes, fmt.Sprintf(format, values...))
}

// load returns a column with its cells.
func (j *job) load(ctx context.Context, name string) (*table.Column, error) {
	column, err := j.table.Column(name)
	if err != nil {
		return nil, err
	}
	return column, j.store.Load(ctx, column)
}

func (j *job) readLabels(ctx context.Context) error {
	column, err := j.load(ctx, j.Label)
	if err != nil {
		return err
	}
	if j.labels, err = FindLabels(column.Name, Values(column), j.Benign); err != nil {
		return fmt.Errorf("%s: %w", j.table.Source(), err)
	}
	j.classOf, _ = j.labels.Encode(column)
	j.rows = labelled(j.classOf)
	j.report.Rows, j.report.ClassRows = len(j.rows), j.countClasses(j.rows)
	if classes := len(j.labels.Classes); classes > max(len(j.rows)/2, 20) {
		return fmt.Errorf("%s: the label column %q has %d values in %d rows, so they are not classes", j.table.Source(), column.Name, classes, len(j.rows))
	}
	if unlabelled := j.table.Rows() - len(j.rows); unlabelled > 0 {
		j.note("rows left out for having no label: %d", unlabelled)
	}
	return nil
}

func (j *job) countClasses(rows []int32) []int {
	return classSizes(rows, j.classOf, len(j.labels.Classes))
}

func (j *job) chooseColumns(ctx context.Context) (err error) {
	if j.audit, err = newAudit(ctx, j.store, j.rows, j.classOf, &j.Options); err != nil {
		return err
	}
	if j.splitColumn, err = splitColumn(j.table, j.SplitBy); err != nil {
		return err
	}
	classes, digest := j.classOf, uint64(0)
	j.copies.of, j.copies.count, err = j.store.Copies(ctx, j.audit.Kept.Places, func(prints []uint64) {
		for i, class := range classes[:len(prints)] {
			if class != model.Unlabelled {
				digest = mix(digest + prints[i] + uint64(class))
			}
		}
		classes = classes[len(prints):]
	})
	if err != nil {
		return err
	}
	j.report.Distinct, j.report.Suspects = j.copies.among(j.rows), j.audit.Suspects
	j.provenance = model.Provenance{Note: j.Note, Digest: fmt.Sprintf("%016x", digest), Seed: j.Seed, Dropped: j.audit.Dropped, ObservedPriors: j.ObservedPriors}
	j.provenance.Sources = sourcesOf(j.table)
	return nil
}

func sourcesOf(t *table.Table) (sources []model.Source) {
	start := 0
	for _, part := range t.Parts {
		sources, start = append(sources, model.Source{Name: filepath.Base(part.Name), Rows: part.End - start}), part.End
	}
	return sources
}

func (j *job) holdOut(ctx context.Context) (sides split, err error) {
	if j.Holdout > 0 || j.Folds > 0 || j.Tuning.Trials > 0 {
		if j.splitter, err = j.newSplitter(ctx); err != nil {
			return sides, err
		}
	}
	if j.Holdout == 0 {
		return split{train: j.rows}, nil
	}
	j.provenance.Split = j.splitter.description
	sides, copies := j.splitter.holdOut(j.rows, j.Holdout)
	switch {
	case len(sides.test) == 0 && copies > 0:
		return sides, errors.New("every held-out row is a copy of a training row, so there is nothing new to test on")
	case len(sides.test) == 0:
		return sides, fmt.Errorf("a split %s leaves no rows to test on; --holdout 0 trains on all", j.splitter.description)
	case copies > 0:
		j.note("held-out rows not scored, being copies of training rows: %d", copies)
	}
	trained, tested, learned := j.countClasses(sides.train), j.countClasses(sides.test), 0
	for class, name := range j.labels.Classes {
		learned += min(trained[class], 1)
		if trained[class] == 0 {
			j.note("the class %q has no training rows, so it is never predicted", name)
		} else if tested[class] == 0 {
			j.note("the class %q has no held-out rows, so the figures say nothing of it", name)
		}
	}
	if learned < 2 {
		return sides, fmt.Errorf("a split %s leaves fewer than two classes to train on", j.splitter.description)
	}
	if share := float64(len(j.rows)-len(sides.train)) / float64(len(j.rows)); math.Abs(share-j.Holdout) > 0.1 {
		j.note("%.0f%% of the rows are held out, as related rows stay together", 100*share)
	}
	return sides, nil
}

// forgetWords makes room for the learners. Times and flow names, with a word for each row, can be a third of a table.
func (j *job) forgetWords() {
	const manyWords = 1 << 16
	forgotten := 0
	for c, column := range j.table.Columns {
		if !slices.Contains(j.audit.Kept.Places, c) && len(column.Words) >= manyWords {
			column.Forget()
			forgotten++
		}
	}
	if forgotten > 0 {
		debug.FreeOSMemory()
	}
}

func (j *job) noteOddValues(stats []prepare.Stats) {
	missing, infinite := 0, 0
	for c, s := range stats {
		if s.Categories != nil {
			continue
		}
		missing, infinite = missing+s.Missing, infinite+s.Infinite
		if word := j.audit.Strays[c]; word != nil {
			j.note("%s: %.40q and any other words among the numbers of %q count as missing", j.table.Where(int(word.Row)), word.Text, s.Name)
		}
	}
	if missing > 0 {
		j.note("missing numbers in training, set to their column's mean: %d", missing)
	}
	if infinite > 0 {
		j.note("infinite numbers in training, set to their column's extreme: %d", infinite)
	}
}
