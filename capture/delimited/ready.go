package delimited

import "bytes"

// Ready reports whether another line has arrived, so that a reader of a pipe can hand on what it has before it waits.
func (r *Reader) Ready() bool {
	return bytes.IndexByte(bytes.TrimLeft(r.unread, " \t\r\n"), '\n') >= 0
}
