package delimited

import (
	"bytes"
	"io"
)

// Cut moves whole rows, about size bytes of them, into piece, which can then read them on another goroutine. The
// pieces give the rows, notes and errors that r would have given. A piece may be used again, and the zero Reader is
// one. After the last rows Cut returns io.EOF.
func (r *Reader) Cut(piece *Reader, size int) error {
	end, lines, unquoted := 0, 0, false
	for wanted := size; end == 0; wanted *= 2 {
		r.makeRoom(wanted)
		for len(r.unread) < wanted && !r.ended {
			if err := r.read(); err != nil {
				return err
			}
		}
		if len(r.unread) == 0 {
			return io.EOF
		}
		// A row may be a footer if only blanks follow it, so the last that is not blank stays for the next piece.
		text := r.unread[:min(wanted, len(r.unread))]
		switch {
		case r.ended && len(r.unread) <= wanted:
			end = len(r.unread)
			_, lines, unquoted = r.wholeRows(text, true)
		case wanted <= 2*r.maxLine:
			end, lines, unquoted = r.wholeRows(bytes.TrimRight(text, blanks), false)
		default:
			end, lines, unquoted = r.wholeRows(text, false)
			if end == 0 {
				return r.tooLong()
			}
		}
	}
	// The piece takes the buffer, and leaves its own for the rest.
	rest, spare, fields := r.unread[end:], piece.buffer, piece.fields
	*piece = *r
	piece.input, piece.fields, piece.Notes = nil, fields, nil
	piece.ended, piece.beyond, piece.unquoted = true, len(rest), unquoted
	if len(spare) < len(rest) {
		spare = newBuffer(len(r.buffer))
	}
	r.buffer, r.unread = spare, spare[:copy(spare, rest)]
	r.nextLine += lines
	return nil
}

// wholeRows returns where the last whole row of text ends, and how many lines come before that. See Reader.unquoted.
func (r *Reader) wholeRows(text []byte, ended bool) (end, lines int, unquoted bool) {
	end = bytes.LastIndexByte(text, '\n') + 1
	whole := text[:end]
	quoted := bytes.IndexByte(whole, '"') >= 0 || r.quote != '"' && bytes.IndexByte(whole, r.quote) >= 0
	if end > 0 && !quoted && !hasBareReturn(whole) && (!ended || end == len(text)) {
		return end, bytes.Count(whole, []byte("\n")), true
	}
	for end = 0; end < len(text); {
		row := split(r.fields[:0], text[end:], r.separator, r.quote, ended)
		if row.size == 0 {
			break
		}
		r.fields, end, lines = row.fields, end+row.size, lines+row.lines
	}
	return end, lines, false
}

// hasBareReturn says that a carriage return ends a line by itself. The text ends in a line feed.
func hasBareReturn(text []byte) bool {
	text = text[wideReturns(text):]
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 || text[at+1] != '\n' {
			return at >= 0
		}
		text = text[at+2:]
	}
}
