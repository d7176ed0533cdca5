package sim

import (
	"io"
	"path/filepath"

	"github.com/hark/hark/capture/atomicfile"
	"github.com/hark/hark/capture/sim/vanet"
	"github.com/hark/hark/capture/trace"
)

// vanetPart is a scenario's [vanet] table.
type vanetPart vanet.Config

func (p *vanetPart) recordings(setup setup) ([]Recording, error) {
	if p == nil {
		return nil, nil
	}
	source, err := vanet.New(vanet.Config(*p), setup.seed, setup.start, setup.duration)
	if err != nil {
		return nil, err
	}
	return []Recording{{source, source.Labels(), func(dir string) (string, error) {
		path := filepath.Join(dir, vanetFile)
		return path, atomicfile.Write(path, 0o644, func(out io.Writer) error { return trace.Write(out, source) })
	}}}, nil
}
