// Package capture defines what was heard, in time order. Its subpackages read one kind of input each.
package capture

// Kind says what a record holds.
type Kind uint8

// The kinds of record. The last three hold nothing and are not numbered or counted as records.
const (
	KindPacket  Kind = iota // Data is a frame of type Link
	KindSamples             // Data is raw IQ, described by Samples
	KindSweep               // Sweep is one pass over a band
	KindReading             // Reading is one row of a signal trace
	KindTick                // the source listened until Time
	KindNudge               // time has reached Time, though the source cannot say that it listened
	KindLoss                // the source dropped Length records; with Length 0, it could not listen
)

// MaxPacket is the largest packet that hark reads, in bytes.
const MaxPacket = 262144

// Record is one thing heard. Data belongs to the batch; what the pointers lead to is never changed.
type Record struct {
	Time    Time
	Data    []byte
	Samples *Samples
	Sweep   *Sweep
	Reading *Reading
	Length  uint32 // bytes on the wire; more than len(Data) where the capture cut the packet
	Link    Link
	Kind    Kind
	Input   uint8 // which sensor, modulo 256: a merged input, or an interface of one
}

// Heard reports whether the record holds something, unlike a tick or a loss.
func (r *Record) Heard() bool { return r.Kind < KindTick }
