package table

import (
	"context"
	"io"
	"strings"

	"github.com/hark/hark/capture/delimited"
)

// Stretch is a run of rows in one of a table's files, for reading a table on several machines.
type Stretch struct {
	// First is the table's first file, which sets its columns.
	First, Path string
	// Rows, if set, replaces the rows of Path, which then gives only the layout. They begin on line Line.
	Rows io.Reader
	Line int
}

// Ending is how a Stretch ended.
type Ending struct {
	NextLine int
	// Footer says that the last row was left out, as is right only at the end of a file.
	Footer bool
}

// Scan reads the stretch in batches of about so many cells. The last batch may be empty.
func (p Stretch) Scan(ctx context.Context, options Options, cells int, use func(*Table) error) (Ending, error) {
	s := scanner{options: options, batchRows: 1, use: use}
	if p.First != p.Path {
		s.matched = func(reader *delimited.Reader) { reader.Resume(strings.NewReader(""), 0) }
		if err := s.readFile(ctx, p.First); err != nil {
			return Ending{}, err
		}
	}
	var reader *delimited.Reader
	s.matched = func(r *delimited.Reader) {
		reader, s.batchRows = r, max(cells/len(s.table.Columns), 1)
		if p.Rows != nil {
			reader.Resume(p.Rows, p.Line)
			s.table.Notes = nil // those on the header belong to the file's first stretch
		}
	}
	if err := s.readFile(ctx, p.Path); err != nil {
		return Ending{}, err
	}
	return Ending{reader.NextLine(), len(reader.Notes) > 0}, use(s.table)
}
