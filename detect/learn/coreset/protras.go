package coreset

import (
	"context"
	"math"
	"slices"

	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/vec"
)

// left marks the distance of a member that has moved to another group. Nothing is nearer than that.
const left = -1

// group is the points nearest to one leader. Up to copiedDimensions it holds its own copy of them, as columns, so
// that one kernel call measures them all from memory that lies together.
type group struct {
	leader    int32
	rows      []int32
	columns   vec.Matrix
	distances []float32 // squared, from the leader
	members   int       // those that have not left
	farthest  int
	radius    float32
	weight    float64
}

// sampler is the state of the farthest-first traversal.
type sampler struct {
	points  vec.Matrix
	weights []float32
	total   float64
	groups  []group
	leaders vec.Matrix // a column for each group that there may be
	// The rest is scratch: distances to the leaders and to one group's members, and places among those members.
	between, measured []float32
	places            []int32
	// The members on their way to a new group: their groups, their places there, and their squared distances to come.
	donors  []donor
	movers  []int32
	reaches []float32
}

// donor is a group that loses count members.
type donor struct {
	*group
	count int
}

// newSampler starts with one group, led by the point nearest to the least corner of the points' box.
func newSampler(points vec.Matrix, weights []float32, limit int) *sampler {
	s := &sampler{
		points: points, weights: weights, groups: make([]group, 0, limit), leaders: vec.NewMatrix(points.Cols, limit),
		between: make([]float32, limit), measured: make([]float32, points.Rows), places: make([]int32, points.Rows+1),
	}
	all := group{rows: make([]int32, points.Rows), distances: make([]float32, points.Rows)}
	measureAll := func(from []float32) {
		for i := range all.distances {
			all.distances[i] = vec.SqDist(from, points.Row(i))
		}
	}
	if points.Cols <= copiedDimensions {
		all.columns = points.Transposed()
		measureAll = func(from []float32) { vec.SqDists(all.distances, from, all.columns) }
	}
	corner := slices.Clone(points.Row(0))
	for i := range points.Rows {
		vec.Min(corner, corner, points.Row(i))
	}
	measureAll(corner)
	all.leader = int32(argMin(all.distances))
	measureAll(points.Row(int(all.leader)))
	for i := range all.rows {
		all.rows[i] = int32(i)
		all.weight += s.weight(int32(i))
	}
	s.total = all.weight
	s.add(all)
	return s
}

func argMin(x []float32) (best int) {
	least := x[0]
	for i, v := range x {
		if v < least {
			best, least = i, v
		}
	}
	return best
}

func (s *sampler) weight(row int32) float64 {
	if s.weights == nil {
		return 1
	}
	return float64(s.weights[row])
}

func (s *sampler) add(g group) {
	for d, x := range s.points.Row(int(g.leader)) {
		s.leaders.Row(d)[len(s.groups)] = x
	}
	g.members = len(g.rows)
	g.measure()
	s.groups = append(s.groups, g)
}

// measure finds the farthest member.
func (g *group) measure() {
	most := float32(left)
	for i, distance := range g.distances {
		if distance > most {
			g.farthest, most = i, distance
		}
	}
	g.radius = float32(math.Sqrt(float64(most)))
}

// sample adds the farthest member of the group with the largest w·d as a leader, until Σ w·d / n falls below
// epsilon or there is no more room. It returns that sum.
func (s *sampler) sample(ctx context.Context, epsilon float64, fewest int) float64 {
	for {
		var sum, most float64
		var worst *group
		for i := range s.groups {
			g := &s.groups[i]
			cost := g.weight * float64(g.radius)
			sum += cost
			if cost > most {
				worst, most = g, cost
			}
		}
		if sum == 0 || sum < epsilon*s.total && len(s.groups) >= fewest || len(s.groups) == cap(s.groups) || ctx.Err() != nil {
			return sum / s.total
		}
		s.promote(worst.rows[worst.farthest])
	}
}

// promote makes a point the leader of a new group, of all that are nearer to it than to their own leader.
func (s *sampler) promote(leader int32) {
	point := s.points.Row(int(leader))
	vec.SqDists(s.between, point, s.leaders)
	s.donors, s.movers, s.reaches = s.donors[:0], s.movers[:0], s.reaches[:0]
	for i := range s.groups {
		// By the triangle inequality no member moves if the leaders are two radii apart.
		if g := &s.groups[i]; s.between[i] < 4*g.radius*g.radius {
			places := s.nearer(g, point, s.between[i])
			for _, place := range places {
				s.reaches = append(s.reaches, s.measured[place])
			}
			if len(places) > 0 {
				s.donors, s.movers = append(s.donors, donor{g, len(places)}), append(s.movers, places...)
			}
		}
	}
	n, at := len(s.movers), 0
	fresh := group{leader: leader, rows: make([]int32, n), distances: slices.Clone(s.reaches)}
	if len(point) <= copiedDimensions {
		fresh.columns = vec.View(len(point), n, s.room(len(point)*n))
	}
	for _, from := range s.donors {
		s.move(&fresh, at, from.group, s.movers[at:at+from.count])
		at += from.count
	}
	s.add(fresh)
}

// move takes the members at some places of one group to consecutive places of another.
func (s *sampler) move(to *group, at int, from *group, places []int32) {
	for d := range to.columns.Rows {
		gather(to.columns.Row(d)[at:], from.columns.Row(d), places)
	}
	gather(to.rows[at:], from.rows, places)
	var weight float64
	for _, place := range places {
		weight += s.weight(from.rows[place])
		from.distances[place] = left
	}
	to.weight, from.weight, from.members = to.weight+weight, from.weight-weight, from.members-len(places)
	s.tidy(from)
}

// gather copies the values at some places to the start of dst, which may be src if the places ascend.
func gather[T int32 | float32](dst, src []T, places []int32) {
	dst = dst[:len(places)]
	for i, place := range places {
		dst[i] = src[place]
	}
}

// room returns memory for a new group's coordinates, if possible from the end of a group that has shrunk.
func (s *sampler) room(size int) []float32 {
	for i := range s.groups {
		if data := &s.groups[i].columns.Data; cap(*data)-len(*data) >= size {
			spare := (*data)[len(*data):cap(*data)]
			*data = slices.Clip(*data)
			return spare
		}
	}
	return make([]float32, size)
}

// fewDimensions is the most in which measuring all of a group at once beats picking out members.
const fewDimensions = 4

// copiedDimensions is the most in which a copy as columns saves enough time to be worth its memory.
const copiedDimensions = 32

// nearer returns the places of the members that are nearer to the point, whose distances are then in measured.
func (s *sampler) nearer(g *group, point []float32, apart float32) []int32 {
	measured, places, count := s.measured[:len(g.distances)], s.places, 0
	// The triangle inequality again: a member within half that distance of its leader stays.
	if len(point) > copiedDimensions || len(point) > fewDimensions && g.fewBeyond(apart/4) {
		const rowsAhead = 6 // the members lie scattered, and fetching one takes longer than measuring several
		outer := 0
		for i, distance := range g.distances {
			places[outer] = int32(i)
			outer += oneIf(distance > apart/4)
		}
		for at, i := range places[:outer] {
			cache.PrefetchRows(s.points.Row(int(g.rows[places[min(at+rowsAhead, outer-1)]])))
			measured[i], places[count] = vec.SqDist(point, s.points.Row(int(g.rows[i]))), i
			count += oneIf(measured[i] < g.distances[i])
		}
		return places[:count]
	}
	vec.SqDists(measured, point, g.columns)
	for i, distance := range g.distances {
		places[count] = int32(i)
		count += oneIf(measured[i] < distance)
	}
	return places[:count]
}

// fewBeyond guesses from a sample whether few members lie beyond a squared distance from the leader.
func (g *group) fewBeyond(limit float32) bool {
	const sample = 32
	beyond := 0
	for i := 0; i < len(g.distances); i += 1 + len(g.distances)/sample {
		beyond += oneIf(g.distances[i] > limit)
	}
	return 8*beyond <= min(sample, len(g.distances))
}

// oneIf compiles to no branch. Which members move is as good as random, so a branch would be mispredicted.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// tidy brings a group up to date after members have left.
func (s *sampler) tidy(g *group) {
	stale := g.distances[g.farthest] == left
	if 4*g.members < 3*len(g.rows) {
		s.compact(g)
		stale = true
	}
	if stale {
		g.measure()
	}
}

// compact closes the holes that members left behind.
func (s *sampler) compact(g *group) {
	if g.members == len(g.rows) {
		return
	}
	places, count := s.places, 0
	for i, distance := range g.distances {
		places[count] = int32(i)
		count += oneIf(distance >= 0)
	}
	places = places[:count]
	gather(g.rows, g.rows, places)
	gather(g.distances, g.distances, places)
	packed := vec.View(g.columns.Rows, count, g.columns.Data)
	for d := range packed.Rows {
		gather(packed.Row(d), g.columns.Row(d), places)
	}
	g.rows, g.distances, g.columns = g.rows[:count], g.distances[:count], packed
}
