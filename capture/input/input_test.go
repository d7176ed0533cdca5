package input

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/pcap"
)

func captureAt(t *testing.T, milliseconds ...int) []byte {
	t.Helper()
	list := &capture.List{}
	for _, ms := range milliseconds {
		list.Records = append(list.Records, capture.Record{Time: capture.Time(1e9 + ms*1e6), Data: make([]byte, 60)})
	}
	var file bytes.Buffer
	if err := pcap.Write(&file, capture.LinkEthernet, list); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// heardIn saves files under misleading names and returns the milliseconds of their merged records.
func heardIn(t *testing.T, files ...[]byte) (milliseconds []int, err error) {
	t.Helper()
	dir := t.TempDir()
	var paths []string
	for i, content := range files {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("file%d.txt", i)))
		if err := os.WriteFile(paths[i], content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	source, err := Open(paths, Options{})
	if err != nil {
		return nil, err
	}
	defer source.Close()
	err = capture.Each(source, func(record *capture.Record) error {
		if record.Heard() {
			milliseconds = append(milliseconds, int(record.Time-1e9)/1e6)
		}
		return nil
	})
	return milliseconds, err
}

func TestMergesPlainAndCompressedFiles(t *testing.T) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if _, err := writer.Write(captureAt(t, 1, 4)); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	got, err := heardIn(t, captureAt(t, 3, 99999999, 5), zipped.Bytes(), zstd.EncodeTo(nil, captureAt(t, 2, 6)))
	if fmt.Sprint(got) != "[1 2 3 3 4 5 6]" || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRotatedFilesHaveNoLimitButOverlappingOnesDo(t *testing.T) {
	var rotated, overlapping [][]byte
	for i := range MaxOverlap + 1 {
		rotated, overlapping = append(rotated, captureAt(t, 2*i, 2*i+1)), append(overlapping, captureAt(t, i, 900))
	}
	if got, err := heardIn(t, rotated...); len(got) != 2*len(rotated) || err != nil {
		t.Errorf("rotated: %d records, %v", len(got), err)
	}
	if _, err := heardIn(t, overlapping...); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("overlapping: %v", err)
	}
}

func TestFilesThatTakeMoreMemoryCountAsSeveral(t *testing.T) {
	const most = 8
	packed := zstd.EncodeTo(nil, captureAt(t, 0, 900))
	if got, err := heardIn(t, slices.Repeat([][]byte{packed}, most)...); len(got) != 2*most || err != nil {
		t.Errorf("at the limit: %d records, %v", len(got), err)
	}
	if _, err := heardIn(t, slices.Repeat([][]byte{packed}, most+1)...); err == nil || !strings.Contains(err.Error(), "is 8 of this kind") {
		t.Errorf("past it: %v", err)
	}
	if _, err := heardIn(t, []byte("\x28\xb5\x2f\xfd\x00\x80\x01\x00\x00")); err == nil || !strings.Contains(err.Error(), "window of 64 MiB") {
		t.Errorf("a large window: %v", err)
	}
}

func TestEachInterfaceOfEachFileIsASensor(t *testing.T) {
	var file bytes.Buffer
	writer, err := pcapgo.NewNgWriter(&file, layers.LinkTypeIEEE80211Radio)
	if err != nil {
		t.Fatal(err)
	}
	_, err = writer.AddInterface(pcapgo.NgInterface{LinkType: layers.LinkTypeIEEE80211Radio})
	for i := range 4 {
		err = errors.Join(err, writer.WritePacket(gopacket.CaptureInfo{Timestamp: time.UnixMilli(int64(i)), InterfaceIndex: i % 2}, nil))
	}
	path := filepath.Join(t.TempDir(), "two.pcapng")
	if err := errors.Join(err, writer.Flush(), os.WriteFile(path, file.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if got := describe(t, func(r *capture.Record) string { return fmt.Sprint(r.Input) }, path, path); got != "0 1 2 3 0 1 2 3" {
		t.Errorf("got %s", got)
	}
}

// describe opens paths and spells each record.
func describe(t *testing.T, spell func(*capture.Record) string, paths ...string) string {
	t.Helper()
	source, err := Open(paths, Options{})
	if err != nil {
		return err.Error()
	}
	defer source.Close()
	var words []string
	if err := capture.Each(source, func(record *capture.Record) error {
		if record.Heard() {
			words = append(words, spell(record))
		}
		return nil
	}); err != nil {
		return err.Error()
	}
	return strings.Join(words, " ")
}

func TestErrorsNameTheFile(t *testing.T) {
	for _, bad := range []string{"", "Dear reader,\nthis is a letter.\n", "\x1f\x8b\x08 broken", string(captureAt(t))} {
		if _, err := heardIn(t, captureAt(t, 1), []byte(bad)); err == nil || !strings.Contains(err.Error(), "file1.txt") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
