package engine

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// NetConfig sets up the net path.
type NetConfig struct {
	// OnFlow sees each flow as it ends, and the rest in the last window. It must not keep the pointer.
	OnFlow func(*flow.Flow)
}

type netPath struct{ flows *flow.Table[struct{}] }

func newNetPath(config *Config) (*netPath, error) {
	return &netPath{flow.NewTable(flow.Limits{Flows: 1 << 18, Unproven: 1 << 15}, func(e *flow.Entry[struct{}]) {
		if config.Net.OnFlow != nil {
			config.Net.OnFlow(&e.Flow)
		}
	})}, nil
}

func (n *netPath) observe(run *Run) {
	for i := range run.Packets {
		if p := &run.Packets[i]; p.Proto != packet.ARP {
			n.flows.Track(p)
		}
	}
}

func (n *netPath) judge(window detect.Window, _ *report) {
	if n.flows.Expire(window.End); window.Last {
		n.flows.Flush()
	}
}

func (*netPath) fill(*timeline.Frame) {}
