package packet

import (
	"strings"
	"testing"
)

func TestWebOf(t *testing.T) {
	for text, want := range map[string]Web{
		"GET / HTTP/1.1\r\nHost: a\r\n\r\n": Request, "POST /x HTTP/1.0\n\nbody": Request, "GET /?12 HTTP/1.1\r\n": Unfinished,
		"GET /" + strings.Repeat("a", 1400): Request, "POSTAL SERVICE": NotWeb, "HTTP/1.1 200 OK": Served, "HTTP/1.1 404 Not": Served,
		"RTSP/1.0 401 Una": Unauthorized, "HTTP/1.1 503 Ser": Failed, "HTTP/1.1": NotWeb, "\x17\x03\x03\x00\x20abc": NotWeb,
	} {
		if got := webOf([]byte(text), uint32(len(text))); got != want {
			t.Errorf("%.20q is %d, want %d", text, got, want)
		}
	}
	if webOf([]byte("GET / HTTP/1.1\r\n"), 200) != Request {
		t.Error("a request that the capture cut counts as unfinished")
	}
}
