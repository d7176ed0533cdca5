package input

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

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

func TestErrorsNameTheFile(t *testing.T) {
	for _, bad := range []string{"", "Dear reader,\nthis is a letter.\n", "\x1f\x8b\x08 broken", string(captureAt(t))} {
		if _, err := heardIn(t, captureAt(t, 1), []byte(bad)); err == nil || !strings.Contains(err.Error(), "file1.txt") {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
