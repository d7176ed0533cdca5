package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// files serves named texts in the place of the disk.
func files(texts map[string]string, options Options) Options {
	options.Open = func(path string) (io.Reader, error) { return strings.NewReader(texts[path]), nil }
	return options
}

func keys(c *Column) (keys []string) {
	for row := range c.Len() {
		keys = append(keys, c.Key(row))
	}
	return keys
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	fmt.Fprint(w, text)
	w.Close()
	return out.String()
}

func TestFilesAreJoinedByColumnName(t *testing.T) {
	texts := map[string]string{"a": "Src Bytes,door,label\n1,Open,1.0\n-,true,-\n", "b": packed("title\nLABEL;extra;door;src_bytes\n1;x; OPEN ;2,5\n;y;1;Infinity\n")}
	table, err := Read(t.Context(), []string{"a", "b"}, files(texts, Options{Text: []string{"label"}}))
	if err != nil {
		t.Fatal(err)
	}
	for c, want := range [][]string{{"1", "", "2.5", "+Inf"}, {"open", "1", "open", "1"}, {"1", "-", "1", ""}} {
		if got := keys(table.Columns[c]); !slices.Equal(got, want) {
			t.Errorf("column %d: got %q, want %q", c, got, want)
		}
	}
	if got := table.Columns[2].Text(2); got != "1.0" {
		t.Errorf("a label lost its first spelling: %q", got)
	}
	if door := table.Columns[1]; door.Number(1) != 1 || !math.IsNaN(door.Number(0)) {
		t.Errorf("true is %v and open is %v", door.Number(1), door.Number(0))
	}
	if got := table.Where(3); got != "b: line 4" || len(table.Notes) != 1 {
		t.Errorf("got %q and the notes %q", got, table.Notes)
	}
}

func TestErrorsNameTheFileAndTheCause(t *testing.T) {
	long := packed("x,y\n" + strings.Repeat("1,2\n", 5000))
	for text, want := range map[string]string{
		"x,z\n1,2\n":             `b: no column "y" among x, z`,
		"x;y\n1,234;2\n":         `b: line 2: the mark in "1,234" may stand for decimals or for thousands`,
		long[:len(long)-12]:      "b: the compressed data is cut off",
		"x,y\n1,2\n3,4,5\n6,7\n": "b: line 3 has 3 fields",
	} {
		_, err := Read(t.Context(), []string{"a", "b"}, files(map[string]string{"a": "x,y\n1,2\n", "b": text}, Options{}))
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPiecesHoldTheRowsInOrderOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(9))
	text, want := "n,word,same,few\n", make([][]string, 4)
	for i := range 2000 {
		row := []string{fmt.Sprint(i), fmt.Sprint("w", i%700), "5", fmt.Sprint(i * i % 13)}
		text += strings.Join(row, ",") + "\n"
		for c := range want {
			want[c] = append(want[c], row[c])
		}
	}
	for _, size := range []int{1, 300, 10_000, 0} {
		options := files(map[string]string{"a": text}, Options{PieceBytes: size, Packed: size%2 == 0})
		whole, err := Read(t.Context(), []string{"a"}, options)
		if err != nil {
			t.Fatal(err)
		}
		for c, column := range whole.Columns {
			if !slices.Equal(keys(column), want[c]) || column.KeyOf(column.Gather(nil, []int32{1999, 3})[1]) != want[c][3] {
				t.Errorf("in pieces of %d bytes, the column %s differs", size, column.Name)
			}
		}
		if words := whole.Columns[1].Words; len(words) != 700 || whole.Where(int(words[699].Row)) != "a: line 701" {
			t.Errorf("in pieces of %d bytes there are %d words", size, len(words))
		}
		var got []string
		err = Scan(t.Context(), []string{"a"}, options, func(piece *Table) func() error {
			return func() error {
				got = append(got, keys(piece.Columns[1])...)
				return nil
			}
		})
		if err != nil || !slices.Equal(got, want[1]) {
			t.Errorf("pieces of %d bytes differ from the whole: %v", size, err)
		}
		options = files(map[string]string{"a": text + strings.Repeat("1,2,3,4,5\n", 500)}, options)
		if _, err := Read(t.Context(), []string{"a"}, options); err == nil || !strings.HasPrefix(err.Error(), "a: line 2002 has") {
			t.Errorf("in pieces of %d bytes the first error is %v", size, err)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	text := "a,b,c,d,e,f,g,label\n" + strings.Repeat("49178,290.371539,101568,0,0,108,tcp,1\n", 100_000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := Read(b.Context(), []string{"a"}, files(map[string]string{"a": text}, Options{})); err != nil {
			b.Fatal(err)
		}
	}
}
