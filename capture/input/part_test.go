package input

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hark/hark/capture"
)

// twoRecordings is a collection whose second recording keeps its samples under another name.
var twoRecordings = fstest.MapFS{
	"set/a.sigmf-meta":         {Data: []byte(`{"global": {"core:datatype": "ci8", "core:sample_rate": 1e3}}`)},
	"set/a.sigmf-data":         {Data: []byte("aa")},
	"set/b.sigmf-meta":         {Data: []byte(`{"global": {"core:datatype": "ci8", "core:sample_rate": 1e3, "core:dataset": "b.bin"}}`)},
	"set/b.bin":                {Data: []byte("bb")},
	"set/all.sigmf-collection": {Data: []byte(`{"collection": {"core:streams": [{"name": "a", "hash": "0"}, ["b", "0"]]}}`)},
}

func archiveOf(tb testing.TB, files fstest.MapFS) []byte {
	tb.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(files), archive.Close()); err != nil {
		tb.Fatal(err)
	}
	return packed.Bytes()
}

func TestEveryRecordingOfASetIsReadOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.CopyFS(".", twoRecordings), os.WriteFile("set.sigmf", archiveOf(t, twoRecordings), 0o600), os.Mkdir("other", 0o700),
		os.WriteFile("other/up.sigmf-collection", []byte(`{"collection": {"core:streams": [{"name": "../set/a"}]}}`), 0o600)); err != nil {
		t.Fatal(err)
	}
	samples := func(r *capture.Record) string { return string(r.Data) }
	for _, line := range []string{"set.sigmf", "set/all.sigmf-collection", "set/a.sigmf-data set/a.sigmf-meta ./set/all.sigmf-collection set/b.sigmf-meta"} {
		if got := describe(t, samples, strings.Fields(line)...); got != "aa bb" {
			t.Errorf("%s: %s", line, got)
		}
	}
	if got := describe(t, samples, "other/up.sigmf-collection"); !strings.Contains(got, "a recording is missing") {
		t.Errorf("a name with a directory: %s", got)
	}
}

// FuzzSets reads any bytes as an archive and as a collection.
func FuzzSets(f *testing.F) {
	f.Add(archiveOf(f, fstest.MapFS{"a.sigmf-meta": twoRecordings["set/a.sigmf-meta"], "a.sigmf-data": twoRecordings["set/a.sigmf-data"]}))
	f.Add(twoRecordings["set/all.sigmf-collection"].Data)
	dir := f.TempDir()
	if err := os.CopyFS(dir, twoRecordings); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, path := range []string{dir + "/set/x.sigmf", dir + "/set/x.sigmf-collection"} {
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			parts, _ := Parts([]string{path})
			for _, part := range parts {
				if !strings.HasPrefix(part.Path, dir+"/set/") {
					t.Errorf("%s lies outside the folder", part.Path)
				}
			}
			describe(t, func(*capture.Record) string { return "" }, path)
		}
	})
}
