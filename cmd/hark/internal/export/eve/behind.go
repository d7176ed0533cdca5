package eve

import "github.com/hark/hark/features/flow"

const (
	// Flows go to the writing goroutine in lots of at most lotSize, of which so many are in use.
	lotSize = 1024
	lots    = 8
)

// judgedFlow is a flow that is ready to be written.
type judgedFlow struct {
	flow.Flow
	attack bool
}

// behind carries flows from the analysis to the goroutine that writes them.
type behind struct {
	lot        []judgedFlow
	free, full chan []judgedFlow
}

// WriteBehind has the records disguised, spelled and written on a goroutine of their own, in the same order.
// Call finish after the analysis has ended; it returns when all are written.
func (l *FlowLog) WriteBehind() (finish func()) {
	b := &behind{free: make(chan []judgedFlow, lots), full: make(chan []judgedFlow, lots)}
	for range lots - 1 {
		b.free <- nil
	}
	l.behind = b
	done := make(chan struct{})
	go func() {
		defer close(done)
		for lot := range b.full {
			for i := range lot {
				l.write(&lot[i].Flow, lot[i].attack)
			}
			b.free <- lot[:0]
		}
	}()
	return func() {
		b.handOver()
		close(b.full)
		<-done
	}
}

func (b *behind) add(f *flow.Flow, attack bool) {
	b.lot = append(b.lot, judgedFlow{*f, attack})
	if len(b.lot) == lotSize {
		b.handOver()
	}
}

func (b *behind) handOver() {
	if len(b.lot) > 0 {
		b.full <- b.lot
		b.lot = <-b.free
	}
}
