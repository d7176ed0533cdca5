package tableclusters

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/hark/hark/detect/learn/clustering"
	"github.com/hark/hark/detect/learn/kmeans"
	"github.com/hark/hark/features/table"
	"github.com/hark/hark/features/vec"
)

// Report is one clustering of the data. Clusters are in order of size.
type Report struct {
	Rows    int           `json:"rows"`
	LeftOut int           `json:"left_out"`
	Columns []string      `json:"columns"`
	Method  kmeans.Method `json:"method"`
	// Coreset is the number of points that were clustered, which without a coreset is Rows.
	Coreset int                `json:"coreset"`
	K       int                `json:"k"`
	Tried   []clustering.Trial `json:"tried,omitempty"`
	Sizes   []float64          `json:"sizes"`
	Centres [][]float64        `json:"centres"`
	// Cost is the sum of squared distances from the rows to their centres, in standardised units.
	Cost float64 `json:"cost"`
	clustering.Indices
	Seconds Seconds `json:"seconds"`
	// Classes counts a label's values in each cluster, and Purity is the share of rows that have their cluster's commonest.
	Classes []Class `json:"classes,omitempty"`
	Purity  float64 `json:"purity,omitempty"`

	data   *Data
	result *clustering.Result
}

// Seconds is the time that each stage took.
type Seconds struct {
	Coreset    float64 `json:"coreset"`
	Clustering float64 `json:"clustering"`
	Labelling  float64 `json:"labelling"`
	Indices    float64 `json:"indices"`
}

// Class is one value of a label.
type Class struct {
	Name   string `json:"name"`
	Counts []int  `json:"counts"`
}

// freeIfMany frees what a stage has left behind before the next begins, unless the table has too few numbers to matter.
func freeIfMany(numbers int) {
	if numbers >= 1<<22 {
		debug.FreeOSMemory()
	}
}

// Cluster clusters the data.
func (d *Data) Cluster(ctx context.Context, options clustering.Options) (*Report, error) {
	r := &Report{
		Rows: len(d.rows), LeftOut: d.tableRows - len(d.rows), Columns: d.names, Coreset: len(d.rows),
		Method: cmp.Or(options.Fit.Method, kmeans.PlusPlus), data: d,
	}
	stages := [...]*float64{&r.Seconds.Coreset, &r.Seconds.Clustering, &r.Seconds.Labelling, &r.Seconds.Indices}
	var began time.Time
	begin := func() {
		freeIfMany(len(d.points.Data))
		began = time.Now()
	}
	options.Lap = func(stage clustering.Stage) {
		*stages[stage] = time.Since(began).Seconds()
		begin()
	}
	begin()
	result, err := clustering.Run(ctx, d.points, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", d.source, err)
	}
	if result.Coreset != nil {
		r.Coreset = len(result.Coreset.Rows)
	}
	r.result, r.K, r.Tried, r.Sizes, r.Indices = result, len(result.Sizes), result.Tried, result.Sizes, result.Indices
	for c := range r.K {
		r.Centres = append(r.Centres, d.unscale(result.Centres.Row(c)))
	}
	costs := make([]float64, len(d.rows)/rowsPerCore+1)
	vec.Parallel(len(d.rows), rowsPerCore, func(lo, hi int) {
		cost := 0.0
		for i := lo; i < hi; i++ {
			cost += float64(vec.SqDist(d.points.Row(i), result.Centres.Row(int(result.Labels[i]))))
		}
		costs[lo/rowsPerCore] = cost
	})
	for _, cost := range costs {
		r.Cost += cost
	}
	return r, nil
}

// Labels returns the cluster of each of the table's rows, counted from 1; it is 0 for a row that was left out.
func (r *Report) Labels() []int32 {
	labels := make([]int32, r.data.tableRows)
	for i, row := range r.data.rows {
		labels[row] = r.result.Labels[i] + 1
	}
	return labels
}

const maxClasses = 32

// Against counts how the values of a known label fall among the clusters.
func (r *Report) Against(label *table.Column) error {
	var keys []string
	for i, row := range r.data.rows {
		at := slices.Index(keys, label.Key(int(row)))
		if at < 0 {
			at = len(keys)
			if at == maxClasses {
				return fmt.Errorf("%s: the label %q has more than %d values", r.data.source, label.Name, maxClasses)
			}
			keys, r.Classes = append(keys, label.Key(int(row))), append(r.Classes, Class{label.Text(int(row)), make([]int, r.K)})
		}
		r.Classes[at].Counts[r.result.Labels[i]]++
	}
	slices.SortFunc(r.Classes, func(a, b Class) int { return cmp.Compare(a.Name, b.Name) })
	for c := range r.K {
		commonest := slices.MaxFunc(r.Classes, func(a, b Class) int { return a.Counts[c] - b.Counts[c] })
		r.Purity += float64(commonest.Counts[c]) / float64(r.Rows)
	}
	return nil
}

// Comparison is one method with and without the coreset.
type Comparison struct {
	Method  kmeans.Method `json:"method"`
	Reduced *Report       `json:"with_coreset"`
	Full    *Report       `json:"without_coreset"`
	// Speedup counts the clustering alone, and OverallSpeedup also the coreset and the labelling of all rows.
	Speedup        float64 `json:"speedup"`
	OverallSpeedup float64 `json:"overall_speedup"`
}

// Compare runs every method with and without the coreset, all with the same number of clusters.
func (d *Data) Compare(ctx context.Context, options clustering.Options, progress func(step string, done float64)) ([]Comparison, error) {
	var comparisons []Comparison
	options.Fit.Method, options.NoCoreset = kmeans.PlusPlus, false
	// This first run also warms the caches, which would otherwise count against the first method.
	first, err := d.Cluster(ctx, options)
	if err != nil {
		return nil, err
	}
	options.Fit.K = cmp.Or(options.Fit.K, first.K)
	for i, method := range kmeans.Methods {
		progress(string(method), float64(i)/float64(len(kmeans.Methods)))
		c := Comparison{Method: method}
		options.Fit.Method, options.NoCoreset = method, false
		if c.Reduced, err = d.Cluster(ctx, options); err != nil {
			return nil, err
		}
		options.NoCoreset = true
		if c.Full, err = d.Cluster(ctx, options); err != nil {
			return nil, err
		}
		const tick = 1e-6 // a coarse clock can read zero
		c.Speedup = c.Full.Seconds.Clustering / max(c.Reduced.Seconds.Clustering, tick)
		c.OverallSpeedup = c.Full.Seconds.Clustering / max(c.Reduced.Seconds.work(), tick)
		comparisons = append(comparisons, c)
	}
	return comparisons, nil
}

// work is the time from the points to their labels.
func (s Seconds) work() float64 { return s.Coreset + s.Clustering + s.Labelling }
