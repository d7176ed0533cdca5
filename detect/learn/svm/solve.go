package svm

import (
	"context"
	"math"
	"slices"

	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/features/vec"
)

const (
	// tolerance is the largest violation of the optimality conditions that is
	// left, in units of the margin.
	tolerance = 0.02
	// smoRows is the size of problem that SMO solves directly.
	smoRows = 512
	// With more machines than manyMachines, each begins with a part of scoutRows.
	manyMachines, scoutRows = 32, 32
	// maxRounds ends a problem that rounding keeps from converging.
	maxRounds = 2000
)

var infinity = float32(math.Inf(1))

// problem is the dual of one machine, in the form of Bottou and Lin, "Support
// Vector Machine Solvers" (2007): maximise y·β − βᵀKβ/2 with Σβ fixed and each
// β between its bounds. It is solved when no row that can rise has a greater
// gradient than a row that can fall.
type problem struct {
	x      vec.Matrix
	strips []strip // of x
	gamma  float32

	beta, lower, upper []float32
	gradient           []float32 // y − Kβ
}

// problem sets one class against the rest.
func (t trainer) problem(d learn.Dataset, class int32, strips []strip) *problem {
	state := vec.NewMatrix(4, d.X.Rows)
	p := &problem{d.X, strips, t.gamma, state.Row(0), state.Row(1), state.Row(2), state.Row(3)}
	for i, y := range d.Y {
		if y == class {
			p.gradient[i], p.upper[i] = 1, t.cost*d.Weight(i)
		} else {
			p.gradient[i], p.lower[i] = -1, -t.cost*d.Weight(i)
		}
	}
	return p
}

// part is the problem over the listed rows, with the others held still.
func (p *problem) part(rows []int32) *problem {
	x := p.x.Gather(rows)
	return &problem{x, newStrips(x), p.gamma,
		learn.Gather(p.beta, rows), learn.Gather(p.lower, rows), learn.Gather(p.upper, rows), learn.Gather(p.gradient, rows)}
}

// extremes returns the greatest gradient that can rise and the least that can fall.
func (p *problem) extremes() (top, bottom float32) {
	top, bottom = -infinity, infinity
	for i, g := range p.gradient {
		if g > top && p.beta[i] < p.upper[i] {
			top = g
		}
		if g < bottom && p.beta[i] > p.lower[i] {
			bottom = g
		}
	}
	return top, bottom
}

func (p *problem) bias() float32 {
	top, bottom := p.extremes()
	switch {
	case top == -infinity: // only one side has rows: answer far on that side
		return -maxSlope
	case bottom == infinity:
		return maxSlope
	}
	return (top + bottom) / 2
}

// solve works until no violation exceeds tolerance.
func (p *problem) solve(ctx context.Context, tolerance float32, progress learn.Progress) {
	solveTogether(ctx, []*problem{p}, 1, tolerance, progress)
}

// solveTogether solves problems on the same rows, which are of so many machines in all. A large problem solves a part
// of itself, in the same way, then brings all its gradients up to date in one pass on all cores. That does the work of
// LIBSVM's shrinking and needs no kernel cache. The problems share that pass, and so each kernel value.
func solveTogether(ctx context.Context, problems []*problem, machines int, tolerance float32, progress learn.Progress) {
	rows := problems[0].x.Rows
	if rows <= smoRows {
		vec.Parallel(len(problems), 1, func(i, _ int) { problems[i].smo(tolerance) })
		return
	}
	size := smoRows
	if rows > 12*smoRows {
		size = max(min(rows/8, 16*rows/machines), smoRows)
	}
	// One class among many has few support vectors, all near its own rows, and a part costs little beside a pass. So a
	// first, tiny part shows where the class lies, and each later one takes the nearest rows and is solved in full.
	local := machines > manyMachines
	chosen, moves, gaps := make([][]int32, len(problems)), make([][]move, len(problems)), make([]float32, len(problems))
	done := 0.0
	for round := 0; round < maxRounds && ctx.Err() == nil; round++ {
		vec.Parallel(len(problems), 1, func(i, _ int) {
			p := problems[i]
			top, bottom := p.extremes()
			gaps[i], moves[i] = top-bottom, nil
			if gaps[i] > tolerance && ctx.Err() == nil {
				wanted, slack := size, gaps[i]/8
				if local {
					slack = 0
				}
				if local && round == 0 {
					wanted = scoutRows
				}
				chosen[i] = p.choose(chosen[i], wanted, top, bottom, local)
				part := p.part(chosen[i])
				part.solve(ctx, max(tolerance*0.8, slack), nil)
				moves[i] = p.adopt(int32(i), chosen[i], part.beta)
			}
		})
		gap := slices.Max(gaps)
		if gap <= tolerance {
			break
		}
		// The gap starts at 2 and, after a while, shrinks by a steady factor.
		done = max(done, float64(round)/float64(round+30), math.Log(float64(gap/2))/math.Log(float64(tolerance/2)))
		progress.Report(done)
		updateGradients(ctx, problems, slices.Concat(moves...))
	}
	progress.Report(1)
}

// choose returns up to size rows to work on. Up to half are free rows, strictly
// between their bounds, which any step disturbs. The rest violate the conditions:
// with local, those that fall are about the greatest violators, wherever they lie.
func (p *problem) choose(last []int32, size int, top, bottom float32, local bool) []int32 {
	var rows, rising, falling []int32
	free := func(i int32) bool { return p.beta[i] > p.lower[i] && p.beta[i] < p.upper[i] }
	for _, i := range last {
		if free(i) {
			rows = append(rows, i)
		}
	}
	rows = worst(rows, size/2, func(int32) float32 { return 0 }) // an even spread
	for i, g := range p.gradient {
		if g > bottom && p.beta[i] < p.upper[i] {
			rising = append(rising, int32(i))
		}
		if g < top && p.beta[i] > p.lower[i] {
			falling = append(falling, int32(i))
		}
	}
	each := (size - len(rows)) / 2
	if local && len(falling) > each {
		falling = p.lowest(falling, each)
	}
	rows = append(rows, worst(rising, each, func(i int32) float32 { return p.gradient[i] })...)
	rows = append(rows, worst(falling, each, func(i int32) float32 { return -p.gradient[i] })...)
	slices.Sort(rows)
	return slices.Compact(rows)
}

// lowest keeps about n of the rows, those with the lowest gradients. A sample sets the limit.
func (p *problem) lowest(rows []int32, n int) []int32 {
	const sampleRows = 1024
	var sample []float32
	for i := 0; i < len(rows); i += len(rows)/sampleRows + 1 {
		sample = append(sample, p.gradient[rows[i]])
	}
	slices.Sort(sample)
	limit := sample[len(sample)*n/len(rows)]
	return slices.DeleteFunc(rows, func(i int32) bool { return p.gradient[i] > limit })
}

// worst cuts rows into n runs and keeps the greatest violator of each. Near rows
// are side by side, so these are spread out; the n greatest would be one clump.
func worst(rows []int32, n int, violation func(int32) float32) []int32 {
	if len(rows) <= n {
		return rows
	}
	for run := range n {
		best, greatest := int32(0), -infinity
		for _, i := range rows[run*len(rows)/n : (run+1)*len(rows)/n] {
			if v := violation(i); v > greatest {
				best, greatest = i, v
			}
		}
		rows[run] = best
	}
	return rows[:n]
}

// move is a change of one β in one of several problems.
type move struct {
	row, problem int32
	step         float32
}

// adopt gives the listed rows new values of β, and returns the changes under the problem's number.
func (p *problem) adopt(number int32, rows []int32, beta []float32) (moves []move) {
	for i, row := range rows {
		if step := beta[i] - p.beta[row]; step != 0 {
			moves = append(moves, move{row, number, step})
			p.beta[row] = beta[i]
		}
	}
	return moves
}

func updateGradients(ctx context.Context, problems []*problem, moves []move) {
	slices.SortFunc(moves, func(a, b move) int { return int(a.row - b.row) })
	var moved []int32
	for _, m := range moves {
		moved = append(moved, m.row)
	}
	points, strips := problems[0].x.Gather(slices.Compact(moved)), problems[0].strips
	vec.Parallel(len(strips), 1, func(s, _ int) {
		if ctx.Err() != nil {
			return
		}
		k, changes := kernel{gamma: problems[0].gamma}, vec.NewMatrix(len(problems), strips[s].values.Cols)
		var values []float32
		point := 0
		for i, m := range moves {
			if i == 0 || m.row != moves[i-1].row {
				values = k.between(points.Row(point), &strips[s])
				point++
			}
			vec.Axpy(changes.Row(int(m.problem)), m.step, values)
		}
		for i, p := range problems {
			vec.Axpy(p.gradient[s*stripRows:][:changes.Cols], -1, changes.Row(i))
		}
	})
}

// smo is sequential minimal optimisation with the second-order choice of pairs
// of Fan, Chen and Lin (2005).
func (p *problem) smo(tolerance float32) {
	n := p.x.Rows
	rows, k := make([][]float32, n), kernel{gamma: p.gamma}
	row := func(i int) []float32 {
		if rows[i] == nil {
			rows[i] = make([]float32, n)
			for s := range p.strips {
				copy(rows[i][s*stripRows:], k.between(p.x.Row(i), &p.strips[s]))
			}
		}
		return rows[i]
	}
	for range 200 * n {
		i, top := 0, -infinity
		for t, g := range p.gradient {
			if g > top && p.beta[t] < p.upper[t] {
				i, top = t, g
			}
		}
		j, gap := p.partner(top, row(i))
		if gap <= tolerance {
			return
		}
		room, depth := p.upper[i]-p.beta[i], p.beta[j]-p.lower[j]
		step := min((top-p.gradient[j])/curvature(row(i)[j]), room, depth)
		// Counting from the bounds lands on them exactly.
		p.beta[i], p.beta[j] = p.upper[i]-(room-step), p.lower[j]+(depth-step)
		vec.Axpy(p.gradient, -step, row(i))
		vec.Axpy(p.gradient, step, row(j))
	}
}

// curvature is that of the objective along a pair with kernel k. It stays
// above zero for a pair of equal rows.
func curvature(k float32) float32 { return 2.000001 - 2*k }

// partner returns the row whose fall gains most against the rise of a row with
// the given gradient and kernel, and the largest violation that this row has.
func (p *problem) partner(top float32, kernel []float32) (best int, gap float32) {
	var gain float32
	for t, g := range p.gradient {
		if slope := top - g; slope > 0 && p.beta[t] > p.lower[t] {
			if slope > gap {
				gap = slope
			}
			if c := curvature(kernel[t]); slope*slope > gain*c {
				best, gain = t, slope*slope/c
			}
		}
	}
	return best, gap
}
