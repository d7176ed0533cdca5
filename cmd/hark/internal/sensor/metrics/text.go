package metrics

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// The types of metric.
const (
	counter = "counter"
	gauge   = "gauge"
)

// family is the series of one name. hark writes them itself, since the Prometheus client sets itself up at every start
// of the program, which cost each command a millisecond.
type family struct {
	name, kind, help string
	// series holds what reads each value, by its labels.
	series map[string]func() float64
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// labels spells pairs of a name and a value.
func labels(pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		parts = append(parts, pair[0]+`="`+escaper.Replace(strings.ToValidUTF8(pair[1], "?"))+`"`)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// write uses Prometheus's text format 0.0.4.
func (f family) write(out io.Writer) {
	fmt.Fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", f.name, f.help, f.name, f.kind)
	for _, labels := range slices.Sorted(maps.Keys(f.series)) {
		fmt.Fprintf(out, "%s%s %g\n", f.name, labels, f.series[labels]())
	}
}
