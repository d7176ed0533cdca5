package packet

import "bytes"

// Web says what a TCP segment begins, in HTTP/1 or in RTSP, which shares its status codes.
type Web uint8

// The requests come first, then the responses.
const (
	NotWeb Web = iota
	Request
	// Unfinished is a request whose headers do not end in its segment, although there was room.
	Unfinished
	Served
	Unauthorized // 401
	Failed       // 400, 408, 429 or 5xx: what a server says when it is abused or overloaded
)

// IsRequest reports whether the segment begins a request.
func (w Web) IsRequest() bool { return w == Request || w == Unfinished }

// webOf reads at least eight captured bytes of a payload that was length bytes as sent.
func webOf(data []byte, length uint32) Web {
	const leastSegment = 536 // the smallest maximum segment size (RFC 9293)
	switch string(data[:4]) {
	case "GET ", "POST", "HEAD", "PUT ", "OPTI", "DELE", "PATC":
		if !bytes.Contains(data[:8], []byte(" /")) && string(data[:8]) != "OPTIONS " && string(data[:8]) != "GET http" {
			return NotWeb
		}
		if length < leastSegment && int(length) == len(data) && !bytes.Contains(data, []byte("\n\r\n")) && !bytes.Contains(data, []byte("\n\n")) {
			return Unfinished
		}
		return Request
	case "HTTP", "RTSP":
		if len(data) < 12 || data[4] != '/' {
			return NotWeb
		}
		switch status := string(data[9:12]); {
		case status == "401":
			return Unauthorized
		case status[0] == '5', status == "400", status == "408", status == "429":
			return Failed
		}
		return Served
	}
	return NotWeb
}
