package pane

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/hark/hark/detect/cluster"
	"github.com/hark/hark/detect/ml/clustering"
	"github.com/hark/hark/detect/ml/kmeans"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/tui/chart"
	"github.com/hark/hark/tui/theme"
)

// Clusters shows a channel's signal clusters, or the node groups. Its zero value is ready for use.
type Clusters struct {
	groups bool
	// channel and family are those chosen by key; empty for the first.
	channel, family string
	// x and y count the presses of their keys.
	x, y   int
	method int
	nodes  Selection
	fitted fitted
}

// fitted keeps the partition of the coreset last drawn, since frames share coresets.
type fitted struct {
	*cluster.Partition
	coreset *timeline.Weighted
	method  kmeans.Method
	indices clustering.Indices
}

// Name implements Pane.
func (*Clusters) Name() string { return "Clusters" }

// Missing implements Pane.
func (*Clusters) Missing(v *View) string {
	if v.Frame.Clusters == nil {
		return "Nothing to cluster at this moment. Radio frames with a signal level, a signal trace or IP traffic would fill this pane."
	}
	return ""
}

// Keys implements Pane.
func (p *Clusters) Keys() []key.Binding {
	if p.groups {
		return append([]key.Binding{Bind("tab", "signals", "tab"), Bind("c", "sort of node", "c")}, p.nodes.Keys()...)
	}
	return []key.Binding{Bind("tab", "nodes", "tab"), Bind("x y", "axes", "x", "y"), Bind("a", "method", "a"), Bind("c", "channel", "c")}
}

// showsGroups says which view is drawn: the chosen one, unless the input has only the other.
func (p *Clusters) showsGroups(all *timeline.Clusters) bool {
	return len(all.Channels) == 0 || p.groups && len(all.Families) > 0
}

func (p *Clusters) channelIndex(all *timeline.Clusters) int {
	return max(slices.IndexFunc(all.Channels, func(s timeline.Scatter) bool { return s.Channel == p.channel }), 0)
}

// Press implements Pane.
func (p *Clusters) Press(press tea.KeyPressMsg, v *View) {
	all := v.Frame.Clusters
	switch pressed := press.String(); {
	case pressed == "tab":
		p.groups = !p.showsGroups(all)
	case p.showsGroups(all) && pressed == "c":
		p.family = all.Families[(p.familyIndex(all)+1)%len(all.Families)].Name
	case p.showsGroups(all):
		p.nodes.Move(press, len(listedNodes(&all.Families[p.familyIndex(all)], v)))
	case pressed == "x":
		p.x++
	case pressed == "y":
		p.y++
	case pressed == "a":
		p.method = (p.method + 1) % len(kmeans.Methods)
	case pressed == "c":
		p.channel = all.Channels[(p.channelIndex(all)+1)%len(all.Channels)].Channel
	}
}

// fit clusters a coreset by the chosen method. The detector does the same by the first.
func (p *Clusters) fit(scatter *timeline.Scatter) *fitted {
	if method := kmeans.Methods[p.method]; p.fitted.coreset != &scatter.Coreset[0] || p.fitted.method != method {
		partition := cluster.Split(scatter.Coreset, method)
		p.fitted = fitted{partition, &scatter.Coreset[0], method, partition.Indices()}
	}
	return &p.fitted
}

// Draw implements Pane.
func (p *Clusters) Draw(c chart.Canvas, v *View) {
	all := v.Frame.Clusters
	if p.groups = p.showsGroups(all); p.groups {
		p.drawGroups(c, v)
		return
	}
	scatter := &all.Channels[p.channelIndex(all)]
	fit := p.fit(scatter)
	if !v.Zoomed && c.H >= 16 {
		var lower chart.Canvas
		c, lower = c.CutTop(c.H - 7)
		if lower.W >= 120 {
			halves := lower.Columns(3, 2)
			lower = halves[0]
			drawClusterNotes(halves[1], fit, len(all.Channels))
		}
		drawClusterTable(lower, fit)
	}
	x, y := p.axes(fit)
	title := fmt.Sprintf("%s: %s against %s, %s", scatter.Channel, y.name, x.name, reduction(scatter, fit))
	drawScatter(c.Box(title, chart.S(theme.Accent, "+"), muted(" newest")), v, scatter, fit, x, y)
}

// DrawTile implements Tile.
func (p *Clusters) DrawTile(c chart.Canvas, v *View) {
	all := v.Frame.Clusters
	if len(all.Channels) == 0 {
		family := &all.Families[p.familyIndex(all)]
		drawFamily(c.Box("Groups of "+family.Name, muted(family.Y.Name+" against "+family.X.Name)), family, "")
		return
	}
	scatter := &all.Channels[p.channelIndex(all)]
	fit := p.fit(scatter)
	x, y := p.axes(fit)
	drawScatter(c.Box("Clusters: "+reduction(scatter, fit), muted(y.name+" against "+x.name)), v, scatter, fit, x, y)
}

func reduction(scatter *timeline.Scatter, fit *fitted) string {
	what := "reading"
	if fit.Clusters[0].Mean.Frames >= 0.5 {
		what = "frame"
	}
	return fmt.Sprintf("%s → %d", chart.Plural(scatter.Heard, what), len(scatter.Coreset))
}

// signalAxis is a quantity that the scatter can be drawn along.
type signalAxis struct {
	name  string
	value func(cluster.Profile) float32
	label func(float64) string
	// step rounds the ends of the axis, so that they seldom move.
	step float64
}

func wholeIn(unit string) func(float64) string {
	return func(value float64) string { return chart.Whole(value, unit) }
}

var signalAxes = []signalAxis{
	{"RSSI", func(p cluster.Profile) float32 { return p.RSSI }, chart.DBm[float64], 20},
	{"SNIR", func(p cluster.Profile) float32 { return p.SNIR }, wholeIn(" dB"), 20},
	{"delivery", func(p cluster.Profile) float32 { return p.Delivery }, chart.Percent[float64], 1},
	{"hold", func(p cluster.Profile) float32 { return p.Hold }, chart.Percent[float64], 1},
	{"lift", func(p cluster.Profile) float32 { return p.Lift }, wholeIn(" dB"), 20},
	{"speed", func(p cluster.Profile) float32 { return p.Speed }, wholeIn(" m/s"), 20},
}

// axes steps through the quantities that the input has, starting from the first two.
func (p *Clusters) axes(fit *fitted) (x, y signalAxis) {
	offered := slices.DeleteFunc(slices.Clone(signalAxes), func(axis signalAxis) bool {
		return !slices.ContainsFunc(fit.Clusters, func(c cluster.Cluster) bool { return !math.IsNaN(float64(axis.value(c.Mean))) })
	})
	at := p.x % len(offered)
	x, offered = offered[at], slices.Delete(offered, at, at+1)
	return x, offered[p.y%len(offered)]
}

// span returns an axis that holds the channel's coresets now and in the frames just before.
func (a signalAxis) span(v *View, channel string) chart.Axis {
	axis := chart.Axis{Min: math.Inf(1), Max: math.Inf(-1), Label: a.label}
	for _, frame := range v.Recent[max(len(v.Recent)-10, 0):] {
		if frame.Clusters == nil {
			continue
		}
		for _, scatter := range frame.Clusters.Channels {
			for i := 0; i < len(scatter.Coreset) && scatter.Channel == channel; i++ {
				if value := float64(a.value(cluster.ProfileOf(scatter.Coreset[i].Signal))); !math.IsNaN(value) {
					axis.Min, axis.Max = min(axis.Min, value), max(axis.Max, value)
				}
			}
		}
	}
	axis.Min = a.step * math.Floor(axis.Min/a.step)
	if a.step == 1 {
		axis.Min = 0
	}
	axis.Max = max(a.step*math.Ceil(axis.Max/a.step), axis.Min+a.step)
	return axis
}

// clusterLooks go by name, so a cluster keeps its colour and glyphs whatever the method makes of the next frame.
// The glyphs are for a light point and a heavy one.
var clusterLooks = [...]struct {
	style  theme.Style
	glyphs [2]string
}{
	cluster.Clear:        {theme.Good, [2]string{"·", "●"}},
	cluster.Interference: {theme.Warn, [2]string{"◇", "◆"}},
	cluster.Jammed:       {theme.Bad, [2]string{"△", "▲"}},
}

func drawScatter(c chart.Canvas, v *View, scatter *timeline.Scatter, fit *fitted, x, y signalAxis) {
	plot := c.Plot(x.span(v, scatter.Channel), y.span(v, scatter.Channel))
	mark := func(style theme.Style, p cluster.Profile, glyph string) {
		plot.Mark(style, float64(x.value(p)), float64(y.value(p)), glyph)
	}
	// Heavy points and worse clusters are drawn last, and so stay in sight where points share a cell.
	rank := func(i int) int {
		return 2*int(fit.Clusters[fit.Labels[i]].Name) + min(int(scatter.Coreset[i].Weight)*len(scatter.Coreset)/scatter.Heard, 1)
	}
	for layer := range 2 * len(clusterLooks) {
		for i, point := range scatter.Coreset {
			if look := clusterLooks[layer/2]; rank(i) == layer {
				mark(look.style, cluster.ProfileOf(point.Signal), look.glyphs[layer%2])
			}
		}
	}
	for _, signal := range scatter.Newest {
		mark(theme.Accent|theme.Bold, cluster.ProfileOf(signal), "+")
	}
	var captions []caption
	for n, found := range fit.Clusters {
		if cx, cy := float64(x.value(found.Mean)), float64(y.value(found.Mean)); !math.IsNaN(cx + cy) {
			column, row := plot.Cell(cx, cy)
			captions = append(captions, caption{column, row, clusterLooks[found.Name].style, fmt.Sprint(n + 1), found.Name.String()})
		}
	}
	slices.Reverse(captions)
	drawCaptions(plot.Canvas, captions)
}

// caption is a badge on a centre, and a name for it.
type caption struct {
	column, row int
	style       theme.Style
	badge, name string
}

// drawCaptions writes each name beside its badge, or above or below it, where it covers no other. The first have priority.
func drawCaptions(c chart.Canvas, captions []caption) {
	type stretch struct{ row, from, to int }
	var taken []stretch
	for _, one := range slices.Backward(captions) {
		c.Text(one.column, one.row, one.style|theme.Bold|theme.Reverse, one.badge)
		taken = append(taken, stretch{one.row, one.column, one.column + 1})
	}
	for _, one := range captions {
		name := " " + one.name + " "
		width := c.Measure(plain(name))
		for _, offset := range [...][2]int{{1, 0}, {-width, 0}, {-width / 2, -1}, {-width / 2, 1}} {
			want := stretch{one.row + offset[1], one.column + offset[0], one.column + offset[0] + width}
			overlaps := func(s stretch) bool { return s.row == want.row && s.from < want.to && want.from < s.to }
			if want.from >= 0 && want.to <= c.W && want.row >= 0 && want.row < c.H && !slices.ContainsFunc(taken, overlaps) {
				c.Text(want.from, want.row, one.style|theme.Bold, name)
				taken = append(taken, want)
				break
			}
		}
	}
}

func drawClusterTable(c chart.Canvas, fit *fitted) {
	table := chart.Table{Columns: []chart.Column{{Title: "cluster"}, {Title: "share", Right: true}}}
	for i, axis := range signalAxes {
		table.Columns = append(table.Columns, chart.Column{Title: axis.name, Right: true, Drop: i})
	}
	for n, found := range slices.Backward(fit.Clusters) {
		look := clusterLooks[found.Name]
		row := []chart.Span{chart.S(look.style, fmt.Sprintf("%d %s %s", n+1, look.glyphs[1], found.Name)), plain(fmt.Sprintf("%.1f%%", 100*found.Share))}
		for _, axis := range signalAxes {
			row = append(row, plain(axis.label(float64(axis.value(found.Mean)))))
		}
		table.Add(row...)
	}
	indices := muted(fmt.Sprintf("Davies-Bouldin %.2f  Dunn %.2f", fit.indices.DaviesBouldin, fit.indices.Dunn))
	c.Box(fmt.Sprintf("%s on %s", fit.method, clusterBasis(fit)), indices).Table(table, -1)
}

func clusterBasis(fit *fitted) string {
	largest := slices.MaxFunc(fit.Clusters, func(a, b cluster.Cluster) int { return cmp.Compare(a.Share, b.Share) })
	return largest.Mean.Basis()
}

func drawClusterNotes(c chart.Canvas, fit *fitted, channels int) {
	text := "Lift is the rise above the quiet level; hold reaches 100% when a disturbance outlasts any traffic. Jammed is both at once. " +
		"Filled points stand for more signals than the average point."
	if fit.method != kmeans.Methods[0] {
		text += " Verdicts use " + string(kmeans.Methods[0]) + "."
	}
	c.Box("Reading the scatter", muted(chart.Plural(channels, "channel"))).Wrap(0, theme.Muted, text)
}
