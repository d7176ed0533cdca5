package coreset

import (
	"context"
	"math"

	"github.com/hark/hark/features/vec"
)

// left marks the distance of a member that has moved to another group. Nothing is nearer than that.
const left = -1

// group is the points nearest to one leader. It holds its own copy of them, as columns, so that one kernel call
// measures them all from memory that lies together.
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
	// The rest is scratch: distances to the leaders and to one group's members, and the members on the move.
	between, measured []float32
	places            []int32
	moved             []move
}

// move is a member of a group on its way to a new one.
type move struct {
	group, place int32
	distance     float32
}

// newSampler starts with one group, led by the point nearest to the least corner of the points' box.
func newSampler(points vec.Matrix, weights []float32, limit int) *sampler {
	s := &sampler{
		points: points, weights: weights, groups: make([]group, 0, limit), leaders: vec.NewMatrix(points.Cols, limit),
		between: make([]float32, limit), measured: make([]float32, points.Rows), places: make([]int32, points.Rows+1),
	}
	all := group{rows: make([]int32, points.Rows), columns: points.Transposed(), distances: make([]float32, points.Rows)}
	corner := make([]float32, points.Cols)
	for d := range corner {
		corner[d] = all.columns.Row(d)[argMin(all.columns.Row(d))]
	}
	vec.SqDists(all.distances, corner, all.columns)
	all.leader = int32(argMin(all.distances))
	vec.SqDists(all.distances, points.Row(int(all.leader)), all.columns)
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
			if sum += cost; cost > most {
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
	s.moved = s.moved[:0]
	for i := range s.groups {
		// By the triangle inequality no member moves if the leaders are two radii apart.
		if g := &s.groups[i]; s.between[i] < 4*g.radius*g.radius {
			s.release(int32(i), point)
		}
	}
	n := len(s.moved)
	fresh := group{leader: leader, rows: make([]int32, n), columns: vec.NewMatrix(len(point), n), distances: make([]float32, n)}
	for to, m := range s.moved {
		from := &s.groups[m.group]
		row := from.rows[m.place]
		fresh.rows[to], fresh.distances[to] = row, m.distance
		weight := s.weight(row)
		fresh.weight, from.weight = fresh.weight+weight, from.weight-weight
		source, stride := from.columns.Data[m.place:], from.columns.Cols
		for d := range point {
			fresh.columns.Data[d*n+to] = source[d*stride]
		}
	}
	last := int32(-1)
	for _, m := range s.moved {
		if m.group != last {
			s.tidy(&s.groups[m.group])
			last = m.group
		}
	}
	s.add(fresh)
}

// release lists the members of a group that are nearer to the point, and marks them as having left.
func (s *sampler) release(index int32, point []float32) {
	g := &s.groups[index]
	measured := s.measured[:len(g.distances)]
	vec.SqDists(measured, point, g.columns)
	places, count := s.places, 0
	for i, distance := range g.distances {
		places[count] = int32(i)
		count += oneIf(measured[i] < distance)
	}
	for _, place := range places[:count] {
		s.moved = append(s.moved, move{index, place, measured[place]})
		g.distances[place] = left
	}
	g.members -= count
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
	places, count := s.places, 0
	for i, distance := range g.distances {
		places[count] = int32(i)
		count += oneIf(distance >= 0)
	}
	places = places[:count]
	for to, from := range places {
		g.rows[to], g.distances[to] = g.rows[from], g.distances[from]
	}
	packed := vec.View(g.columns.Rows, count, g.columns.Data)
	for d := range packed.Rows {
		source, target := g.columns.Row(d), packed.Row(d)
		for to, from := range places {
			target[to] = source[from]
		}
	}
	g.rows, g.distances, g.columns = g.rows[:count], g.distances[:count], packed
}
