package capture

import (
	"cmp"
	"errors"
	"io"
	"slices"
)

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

// Each calls visit on every record of a source, until the end or an error.
func Each(source Source, visit func(*Record) error) error {
	var batch Batch
	for {
		if err := source.Read(&batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range batch.Records {
			if err := visit(&batch.Records[i]); err != nil {
				return err
			}
		}
	}
}

// List is a source of records that are already in memory.
type List struct {
	Records []Record
	// BatchSize is the most that one Read returns; 0 stands for 1,024.
	BatchSize int
}

// Read implements Source.
func (l *List) Read(batch *Batch) error {
	batch.Reset()
	if len(l.Records) == 0 {
		return io.EOF
	}
	n := min(cmp.Or(l.BatchSize, 1024), len(l.Records))
	batch.Records, l.Records = append(batch.Records, l.Records[:n]...), l.Records[n:]
	return nil
}

// Close implements Source.
func (*List) Close() error { return nil }

// Collect reads a whole source into memory.
func Collect(source Source) ([]Record, error) {
	var records []Record
	err := Each(source, func(record *Record) error {
		records = append(records, *record)
		records[len(records)-1].Data = slices.Clone(record.Data)
		return nil
	})
	return records, err
}
