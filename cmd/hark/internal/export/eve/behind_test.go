package eve

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/cmd/hark/internal/export/disguise"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

func TestWritingBehindGivesTheSameLog(t *testing.T) {
	const flows = 2*lots*lotSize + 7
	dir := t.TempDir()
	var direct, behind bytes.Buffer
	logs := []*FlowLog{NewFlowLog(&direct, must(disguise.CryptoPAn.Open(dir))), NewFlowLog(&behind, must(disguise.CryptoPAn.Open(dir)))}
	finish := logs[1].WriteBehind()
	for _, l := range logs {
		for i := range flows {
			now := capture.Time(i) * capture.Time(10*time.Millisecond)
			l.add(&flow.Flow{Client: packet.Addr{Lo: uint64(i)}, Proto: packet.UDP, End: now}, func(t capture.Time) capture.Time { return t })
			if i%1500 == 0 || i == flows-1 {
				l.advance(detect.Window{End: now, Last: i == flows-1})
			}
		}
	}
	finish()
	if lines := bytes.Count(behind.Bytes(), []byte("\n")); lines != flows || !bytes.Equal(direct.Bytes(), behind.Bytes()) {
		t.Errorf("%d lines of %d, or not the same ones", lines, flows)
	}
}

func TestTheClockSpellsAsPackageTimeDoes(t *testing.T) {
	var c clock
	random := rand.New(rand.NewPCG(1, 2))
	for _, at := range []capture.Time{0, -1, capture.At(time.Date(2025, 12, 31, 23, 59, 59, 999_999_999, time.UTC)), 1 << 62} {
		for range 1000 {
			want := at.UTC().Format(`{"at":"2006-01-02T15:04:05.000000-0700"`)
			if got := string(c.append([]byte{'{'}, "at", at)); got != want {
				t.Fatalf("got %s, want %s", got, want)
			}
			at += capture.Time(random.Int64N(int64(time.Minute))) - capture.Time(30*time.Second)
		}
	}
}
