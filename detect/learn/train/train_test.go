package train

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/balance"
	"github.com/hark/hark/detect/learn/model"
	"github.com/hark/hark/features/table"
)

func separable(t testing.TB, rows int) *table.Table {
	return synthetic(t, rows, map[string]cell{"label": label, "x": signal(4), "y": signal(-3), "proto": byClass("tcp/udp", "udp/icmp", "tcp/icmp")})
}

func stored(t *testing.T, r *Report) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := r.Models().Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestEveryMethodLearnsRepeatablyAndSurvivesItsFile(t *testing.T) {
	data := separable(t, 300)
	for _, method := range model.Methods {
		o := Options{Label: "label", Holdout: 0.3, Seed: 5, Learners: []model.Settings{{Method: method, Epochs: 25}}}
		report, err := Run(t.Context(), data, o)
		if err != nil {
			t.Fatal(err)
		}
		if got := report.Best().Metrics.BalancedAccuracy; (got > 0.9) != (method != model.Random) {
			t.Errorf("%s scores %v", method, got)
		}
		cores := runtime.GOMAXPROCS(1)
		again, err := Run(t.Context(), data, o)
		runtime.GOMAXPROCS(cores)
		if err != nil || !bytes.Equal(stored(t, report), stored(t, again)) {
			t.Errorf("%s: the same seed gives another model: %v", method, err)
		}
		file, err := model.Decode(stored(t, report))
		if err != nil {
			t.Fatal(err)
		}
		want, _ := report.Models().Score(t.Context(), data, learn.Indices(300), nil)
		if got, err := file.Score(t.Context(), data, learn.Indices(300), nil); err != nil || !slices.Equal(got.Data, want.Data) {
			t.Errorf("%s scores differently once stored: %v", method, err)
		}
	}
}

func TestHeldOutRowsNeverShapeTheModel(t *testing.T) {
	columns := map[string]cell{"label": label, "x": signal(2), "y": noise, "ts": counting("%d", 1556000000, 1)}
	for _, method := range balance.Methods {
		o := Options{Holdout: 0.1, SplitBy: ByTime, Balancers: []model.Balancing{{Method: string(method)}}, Tuning: Tuning{Trials: 2}}
		data := synthetic(t, 400, columns)
		want := run(t, data, model.KNN, o).Best()
		x, _ := data.Column("x")
		for row := 360; row < 400; row++ {
			x.Cells[row] *= -1000
		}
		got := run(t, data, model.KNN, o).Best()
		if !bytes.Equal(got.Classifier.Encode(), want.Classifier.Encode()) || got.Metrics.Rows != 40 || got.Metrics.Accuracy == want.Metrics.Accuracy {
			t.Errorf("%s: the model changed with its %d test rows, or its score did not", method, got.Metrics.Rows)
		}
	}
}

func TestTuningFindsThatNoisyLabelsNeedMoreNeighbours(t *testing.T) {
	data := synthetic(t, 1200, map[string]cell{"label": label, "x": signal(1), "y": signal(1)})
	for _, method := range []string{model.KNN, model.LSH} {
		best := run(t, data, method, Options{Tuning: Tuning{Trials: 12}}).Best()
		if best.Settings.K < 7 || best.Tuned.Best == best.Tuned.Default {
			t.Errorf("chose %s after %+v", best.Settings, best.Tuned)
		}
	}
}

func TestTheTrialsOfASearchCutShortRepeatIt(t *testing.T) {
	data, clock := synthetic(t, 300, map[string]cell{"label": label, "x": signal(1), "y": signal(1)}), time.Unix(0, 0)
	tick := func() time.Time {
		clock = clock.Add(time.Second)
		return clock
	}
	cut := run(t, data, model.SVM, Options{Tuning: Tuning{Trials: 100, Budget: 9 * time.Second}, Now: tick}).Best()
	repeated := run(t, data, model.SVM, Options{Tuning: Tuning{Trials: cut.Tuned.Trials}}).Best()
	if !cut.Tuned.OutOfTime || cut.Tuned.Trials != 9 || cut.Settings != repeated.Settings {
		t.Errorf("%+v chose %s, and its repeat %s", cut.Tuned, cut.Settings, repeated.Settings)
	}
}

func TestFoldingFoldsAndRefitting(t *testing.T) {
	data := separable(t, 400)
	report := run(t, data, model.Bayes, Options{Benign: []string{"NORMAL"}, Holdout: 0.25, Folds: 4, Refit: true})
	best := report.Best()
	if !slices.Equal(report.ClassRows, []int{200, 200}) || best.Metrics.Rows != 100 || best.Provenance.Rows != 400 || len(best.Folds) != 4 || slices.Min(best.Folds) < 0.9 {
		t.Errorf("got %v rows, the folds %v and %+v", report.ClassRows, best.Folds, best.Provenance)
	}
}

func TestAnUnknownLabelCountsAgainstTheModel(t *testing.T) {
	report := run(t, separable(t, 400), model.Bayes, Options{})
	other := synthetic(t, 400, map[string]cell{"label": byClass("Normal", "flood", "worm"), "x": signal(4), "y": signal(-3), "proto": byClass("tcp", "udp", "tcp")})
	s, notes, err := Evaluate(t.Context(), report.Models(), report.Best().Labels, other, nil)
	if err != nil || len(notes) != 2 || s.Classes[3].Name != "worm" || s.BalancedAccuracy < 0.6 || s.BalancedAccuracy > 2.0/3 {
		t.Errorf("got %+v, %q, %v", s, notes, err)
	}
}

func TestConsumingTheTableChangesNoResult(t *testing.T) {
	stamp := func(row, _ int, _ *rand.Rand) string { return time.Unix(int64(row), 0).UTC().Format(time.RFC3339) }
	data := synthetic(t, 70_000, map[string]cell{"label": label, "x": signal(1), "when": stamp})
	options := Options{Holdout: 0.2, SplitBy: ByTime, Refit: true, Tuning: Tuning{Trials: 2}}
	want := stored(t, run(t, data, model.Bayes, options))
	options.Consume = true
	if !bytes.Equal(stored(t, run(t, data, model.Bayes, options)), want) {
		t.Error("the models differ")
	}
	if when := data.Columns[1]; len(when.Words) > 0 || when.Len() != 70_000 {
		t.Errorf("%q has %d words in %d rows", when.Name, len(when.Words), when.Len())
	}
}

func TestSpreadGivesEachClassItsQuotaFromEndToEnd(t *testing.T) {
	classOf := make([]int32, 10_000)
	for row := range classOf {
		classOf[row] = int32(row % 2)
	}
	classOf[17], classOf[9001] = 2, 2
	picked := spread(learn.Indices(len(classOf)), classOf, 102)
	counts := learn.Dataset{Y: learn.Gather(classOf, picked), Classes: 3}.Counts()
	if !slices.Equal(counts, []int{50, 50, 2}) || !slices.IsSorted(picked) || picked[51] < 4800 || picked[51] > 5200 {
		t.Errorf("it picks %v, which are %v of the classes", picked, counts)
	}
}
