package delimited

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// transcript spells out all that a reader gives, and says whether it ended well.
func transcript(out *strings.Builder, r *Reader) bool {
	for {
		fields, err := r.Next()
		if errors.Is(err, io.EOF) {
			out.WriteString(strings.Join(r.Notes, ""))
			return true
		} else if err != nil {
			out.WriteString(err.Error())
			return false
		}
		fmt.Fprintf(out, "%d %q\n", r.Line(), fields)
	}
}

// blockTranscript is transcript by way of NextBlock.
func blockTranscript(out *strings.Builder, r *Reader) bool {
	var block Block
	var err error
	for err == nil {
		err = r.NextBlock(&block)
		for row, line := range block.Lines {
			var fields [][]byte
			for c := range r.Names {
				var s Spellings
				block.Column(&s, c)
				fields = append(fields, block.Field(int(s.Rows[s.Codes[row]]), c))
			}
			fmt.Fprintf(out, "%d %q\n", line, fields)
		}
	}
	if !errors.Is(err, io.EOF) {
		out.WriteString(err.Error())
		return false
	}
	out.WriteString(strings.Join(r.Notes, ""))
	return true
}

func TestPiecesGiveWhatTheWholeGives(t *testing.T) {
	rows := []string{
		"1,2\n", "3,4\r\n", "5,6\r", "\n", ",\n", "7,\"a\nb\"\n", "8,x\"y\n", "total,9\n", "# note\n", "1\n", "2,\"open", "2,\"open\n7,\"a\nb\"\n", "4,5",
		" -1 ,\tx \n", "A,B\n", "b,a\n", "1,2,\n", "1\n2\n", "# 1,2\n", "1,\xe9\n", "1,\x002\n", ",2\n", strings.Repeat("12345678,a long word\n1,a long ward\n9,\n", 5),
	}
	rapid.Check(t, func(t *rapid.T) {
		text := "a,b\n0,0\n0,1\n" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(rows), 0, 20).Draw(t, "rows"), "")
		var want strings.Builder
		whole, _ := NewReader(strings.NewReader(text), Options{Lookahead: 3})
		transcript(&want, whole)
		for _, read := range []func(*strings.Builder, *Reader) bool{transcript, blockTranscript} {
			var got strings.Builder
			var piece Reader
			r, _ := NewReader(strings.NewReader(text), Options{Lookahead: 3})
			for size, well := rapid.IntRange(1, 200).Draw(t, "size"), true; well && r.Cut(&piece, size) == nil; {
				well = read(&got, &piece)
			}
			if got.String() != want.String() {
				t.Fatalf("the pieces give\n%s\nand the whole\n%s", &got, &want)
			}
		}
	})
}

func TestBlocksReadNumbersAsStrconvDoes(t *testing.T) {
	field := rapid.StringMatching(`-?[0-9]{0,12}\.?[0-9]{0,12}[x.:/é]?|0\.0|[0-9]{1,3}(\.[0-9]{1,4})?|[1-9][0-9]{0,4}\.[0-9]{13}|9007199254740993|-?[0-9]\.?[0-9]{0,3}[eE][+-]?[0-9]{0,2}`)
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.SliceOfN(field, 60, 60).Draw(t, "fields")
		r, _ := NewReader(strings.NewReader("a,b\n0,0.5\n1,"+strings.Join(fields, "\n1,")+"\n"), Options{Lookahead: 2})
		var piece Reader
		var block Block
		if err := errors.Join(r.Cut(&piece, 1<<12), piece.NextBlock(&block)); err != nil || !block.padded {
			t.Fatalf("the rows were not taken as they are: %v", err)
		}
		var s Spellings
		block.Column(&s, 1)
		for row, text := range fields {
			got := s.Numbers[s.Codes[row+1]]
			want, err := strconv.ParseFloat(text, 64)
			if err != nil && !math.IsNaN(got) || err == nil && math.Float64bits(got) != math.Float64bits(want) {
				t.Fatalf("%q gives %v", text, got)
			}
		}
	})
}

func TestABareReturnIsFoundAnywhere(t *testing.T) {
	for at := range 200 {
		text := []byte(strings.Repeat("1,2\r\n", 41))
		if hasBareReturn(text[at:]) {
			t.Fatalf("from byte %d it finds one too many", at)
		}
		text[at], text[at+1] = '\r', '7'
		if !hasBareReturn(text) {
			t.Fatalf("it misses one at byte %d", at)
		}
	}
}

func FuzzBlocks(f *testing.F) {
	f.Add("a;b\n1,5;x\n2;a long word\n3;a long word\n", 16)
	f.Fuzz(func(t *testing.T, text string, size int) {
		var got [2]strings.Builder
		for side, read := range []func(*strings.Builder, *Reader) bool{transcript, blockTranscript} {
			r, err := NewReader(strings.NewReader(text), Options{Lookahead: 3})
			var piece Reader
			for well := err == nil; well && r.Cut(&piece, 1+size&1023) == nil; {
				well = read(&got[side], &piece)
			}
		}
		if got[0].String() != got[1].String() {
			t.Fatalf("the rows give\n%s\nand the blocks\n%s", &got[0], &got[1])
		}
	})
}
