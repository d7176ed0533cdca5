package delimited

import "io"

// Resume keeps the layout and goes on with other text, which begins at the start of a row and is UTF-8.
// It lets several readers share the rows of one file.
func (r *Reader) Resume(rows io.Reader, line int) {
	r.input, r.unread, r.ended, r.nextLine = rows, nil, false, line
}

// NextLine is the number of the first line that has not been read.
func (r *Reader) NextLine() int { return r.nextLine }
