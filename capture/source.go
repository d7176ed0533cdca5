package capture

// Source yields records in the order heard.
type Source interface {
	// Read replaces the batch's contents with at least one record, waiting for no more than the first.
	// At the end it returns io.EOF and no records.
	Read(batch *Batch) error
	// Close releases the input. It may be called while Read waits.
	Close() error
}

// Batch is a run of records and the memory that their Data points into. The caller owns and reuses it.
type Batch struct {
	Records []Record
	// Buffer is the source's to fill and to grow.
	Buffer []byte
	// Warnings are faults in the input that did not stop the reading. They may come with io.EOF.
	Warnings []string
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() {
	b.Records, b.Buffer, b.Warnings = b.Records[:0], b.Buffer[:0], b.Warnings[:0]
}

// Append adds a record with its own copy of Data.
func (b *Batch) Append(record Record) {
	start := len(b.Buffer)
	b.Buffer = append(b.Buffer, record.Data...)
	record.Data = b.Buffer[start:len(b.Buffer):len(b.Buffer)]
	b.Records = append(b.Records, record)
}
