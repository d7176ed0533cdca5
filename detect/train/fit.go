package train

import (
	"context"
	"fmt"

	"github.com/hark/hark/detect/ml"
	"github.com/hark/hark/detect/ml/balance"
	"github.com/hark/hark/detect/ml/neural"
	"github.com/hark/hark/detect/ml/svm"
	"github.com/hark/hark/detect/model"
	"github.com/hark/hark/detect/model/metrics"
	"github.com/hark/hark/detect/model/prepare"
	"github.com/hark/hark/features/table"
)

// fold is a split as the learners take it. All of its preparation comes from its training rows alone.
type fold struct {
	rows        split
	stats       []prepare.Stats
	plan        prepare.Plan
	train, test ml.Dataset
	// imbalance is that of train before balancing.
	imbalance float64
}

func (j *job) prepare(rows split) fold {
	columns, classes := j.audit.Kept, len(j.labels.Classes)
	distinct, weights := mergeCopies(rows.train, j.classOf, j.copies)
	f := fold{rows: rows, stats: prepare.Measure(columns, distinct, func(c *table.Column) bool { return j.categorical[c] })}
	f.plan = prepare.NewPlan(f.stats, j.Linear)
	for c, column := range columns {
		// A stray word may lie among the held-out rows alone.
		f.plan[c].Dirty = !j.categorical[column] && prepare.HasWords(column)
	}
	f.train = ml.Dataset{X: f.plan.Apply(columns, distinct), Y: ml.Gather(j.classOf, distinct), Classes: classes, Weights: weights}
	f.test = ml.Dataset{X: f.plan.Apply(columns, rows.test), Y: ml.Gather(j.classOf, rows.test), Classes: classes}
	f.imbalance = balance.Ratio(f.train)
	return f
}

// Balance makes prepared training rows ready for a learner: it balances them, caps them and weighs the classes.
func (o *Options) Balance(ctx context.Context, d ml.Dataset, balancer model.Balancing, progress ml.Progress) (ml.Dataset, error) {
	d, err := balancer.Apply(ctx, d, o.Seed, progress)
	if err != nil {
		return d, err
	}
	if o.MaxRows > 0 && len(d.Y) > o.MaxRows {
		d = d.Subset(sample(ml.Indices(len(d.Y)), d.Y, o.MaxRows, o.Seed))
	}
	if o.ObservedPriors {
		return d, nil
	}
	return d.Reweighted(1), nil
}

// balancedFolds prepares and balances each of the splits.
func (j *job) balancedFolds(ctx context.Context, splits []split, balancer model.Balancing) (folds []fold, err error) {
	for _, rows := range splits {
		f := j.prepare(rows)
		if f.train, err = j.Balance(ctx, f.train, balancer, nil); err != nil {
			return nil, err
		}
		folds = append(folds, f)
	}
	return folds, nil
}

// trainBehind adds a result for each learner.
func (j *job) trainBehind(ctx context.Context, balancer model.Balancing, main fold) (err error) {
	elapsed := j.stopwatch()
	if main.train, err = j.Balance(ctx, main.train, balancer, j.progress("balancing by "+balancer.String())); err != nil {
		return err
	}
	balanceTime := elapsed()
	for _, settings := range j.Learners {
		result, err := j.trainOne(ctx, settings, balancer, main)
		if err != nil {
			return fmt.Errorf("%s: %w", settings.Method, err)
		}
		result.BalanceTime = balanceTime
		j.report.Results = append(j.report.Results, result)
	}
	return nil
}

func (j *job) trainOne(ctx context.Context, settings model.Settings, balancer model.Balancing, main fold) (result Result, err error) {
	m := &model.Model{Card: model.Card{Labels: j.labels, Settings: settings, Provenance: j.provenance}}
	result.Model, m.Provenance.Balancing = m, balancer
	if j.Tuning.Trials > 0 {
		if m.Settings, m.Tuned, err = j.tune(ctx, settings, balancer, main.rows.train); err != nil {
			return result, err
		}
	}
	if result.Folds, err = j.crossValidate(ctx, m.Settings, balancer, main.rows.train); err != nil {
		return result, err
	}
	elapsed := j.stopwatch()
	if err := j.fit(ctx, m, main); err != nil {
		return result, err
	}
	result.FitTime, m.Epochs = elapsed(), epochsOf(m.Classifier, len(main.test.Y) > 0)
	if len(main.test.Y) == 0 {
		return result, nil
	}
	tally, err := measure(ctx, m.Classifier, main.test, j.progress("testing "+settings.Method))
	if err != nil {
		return result, err
	}
	result.ScoreTime, m.Metrics = elapsed()-result.FitTime, tally.Summary(j.labels.Classes)
	if !j.Refit {
		return result, nil
	}
	whole, err := j.balancedFolds(ctx, []split{{train: j.rows}}, balancer)
	if err != nil {
		return result, err
	}
	m.Provenance.Refit = true
	return result, j.fit(ctx, m, whole[0])
}

// fit gives a model its classifier, and records what that was trained on.
func (j *job) fit(ctx context.Context, m *model.Model, f fold) (err error) {
	m.Inputs = f.plan
	p := &m.Provenance
	p.Rows, p.Fitted, p.ImbalanceBefore, p.ImbalanceAfter = len(f.rows.train), len(f.train.Y), f.imbalance, balance.Ratio(f.train)
	// The test curve is drawn from a sample, since it is measured after every epoch.
	watched := f.test.Subset(sample(ml.Indices(len(f.test.Y)), make([]int32, len(f.test.Y)), 4096, j.Seed))
	m.Classifier, err = m.Settings.Fit(ctx, f.train, watched, j.Seed, j.progress("training "+m.Settings.Method))
	if machine, ok := m.Classifier.(*svm.Model); ok && err == nil {
		p.SupportVectors, p.Approximate = machine.SupportVectors(), machine.Approximate()
	}
	return err
}

func epochsOf(classifier ml.Classifier, tested bool) (epochs []model.Epoch) {
	network, ok := classifier.(*neural.Model)
	if !ok {
		return nil
	}
	for _, e := range network.Curve() {
		epoch := model.Epoch{Loss: metrics.Figure(e.Loss), Accuracy: metrics.Figure(e.Accuracy), TestLoss: metrics.Undefined(), TestAccuracy: metrics.Undefined()}
		if tested {
			epoch.TestLoss, epoch.TestAccuracy = metrics.Figure(e.ValidationLoss), metrics.Figure(e.ValidationAccuracy)
		}
		epochs = append(epochs, epoch)
	}
	return epochs
}

func measure(ctx context.Context, classifier ml.Classifier, test ml.Dataset, progress ml.Progress) (*metrics.Tally, error) {
	scores, err := ml.ScoreAll(ctx, classifier, test.X, progress)
	if err != nil {
		return nil, err
	}
	tally := metrics.NewTally(test.Classes)
	tally.Add(test.Y, scores)
	return tally, nil
}

// try fits settings to a balanced fold and tests them on it.
func (j *job) try(ctx context.Context, settings model.Settings, f fold) (*metrics.Tally, error) {
	classifier, err := settings.Fit(ctx, f.train, ml.Dataset{}, j.Seed, nil)
	if err != nil {
		return nil, err
	}
	return measure(ctx, classifier, f.test, nil)
}

// crossValidate returns the balanced accuracy of each of Options.Folds.
func (j *job) crossValidate(ctx context.Context, settings model.Settings, balancer model.Balancing, rows []int32) (scores []metrics.Figure, err error) {
	if j.Folds == 0 {
		return nil, nil
	}
	splits, err := j.splitter.folds(rows, j.Folds)
	if err != nil {
		return nil, err
	}
	progress := j.progress("cross-validating " + settings.Method)
	for i := range splits {
		folds, err := j.balancedFolds(ctx, splits[i:i+1], balancer)
		if err != nil {
			return nil, err
		}
		tally, err := j.try(ctx, settings, folds[0])
		if err != nil {
			return nil, err
		}
		scores = append(scores, tally.Summary(j.labels.Classes).BalancedAccuracy)
		progress.Report(float64(i+1) / float64(len(splits)))
	}
	return scores, nil
}
